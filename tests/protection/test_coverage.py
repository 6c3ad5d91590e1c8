"""Erasure follows the schema. These fail when a change to the schema takes something out of its reach."""

import re

import pytest
from django.apps import apps
from django.db import models
from django.test.utils import isolate_apps

from labelling.crowd.models import Worker
from oversight.protection.holdings import with_dependants
from oversight.protection.people import WitnessPerson, WorkerPerson
from records.gallery.models import Subject
from retrieval.interviews.models import Witness

OPAQUE = (models.JSONField, models.BinaryField, models.FileField)
LIKE_A_SUBJECT = re.compile("subject|candidate|photo|target")

# Fields that could hold something of a subject and do not go with one, and why that is right.
ACCOUNTED_FOR = {
    "accounts.AuditEvent.target": "an id, which names nobody once the row is gone",
    "aggregation.Face.box": "of a person in a video, who is never enrolled; purged with bystanders",
    "aggregation.Face.measured": "as above",
    "aggregation.Face.picture": "as above",
    "aggregation.Lookup.parameters": "as above",
    "aggregation.Lookup.probe": "a witness's, and goes with their interview",
    "aggregation.Placing.rated": "of a person in a video, and emptied when they are purged",
    "aggregation.Lookup.signature": "as above",
    "aggregation.Person.appearances": "as above",
    "aggregation.Video.breaks": "times",
    "aggregation.Video.files": "names and digests of uploads, which go with the video",
    "aggregation.Video.original": "as above",
    "aggregation.Video.preview": "as above",
    "crowd.GoldPair.less": "synthetic",
    "crowd.GoldPair.more": "synthetic",
    "crowd.Scale.curve": "totals",
    "crowd.Study.attributes": "settings",
    "evaluation.Evaluation.groupings": "headings",
    "evaluation.Evaluation.tables": "totals",
    "gallery.Enrolment.layout": "a manifest's headings",
    "gallery.Enrolment.subject_name": "found by name, in subjects.uploads_of",
    "gallery.Upload.file": "found by name, in subjects.uploads_of",
    "interviews.Interview.attributes": "settings",
    "interviews.LikenessScreen.faces": "numbers of ReferenceFace rows",
    "interviews.Reply.value": "a witness's, and erased with them",
    "interviews.ReferenceFace.subject": "emptied, so that the interview shows the gap",
    "jobs.Job.params": "ids",
    "jobs.WorkerSighting.queues": "settings",
    "memory.MemoryStudy.delays_minutes": "settings",
    "memory.MemoryStudy.exposures_seconds": "settings",
    "memory.MemoryStudy.interview_forms": "settings",
    "memory.MemoryStudy.noise": "totals",
    "protection.Entry.subject_id": "an id",
    "protection.Erasure.counts": "totals",
    "protection.Erasure.files": "random names",
    "protection.Erasure.remains": "totals",
    "protection.Erasure.tables": "table names",
    "protection.Erasure.target_id": "an id",
    "searches.NoiseSetting.answer": "totals",
    "searches.NoiseSetting.memory": "totals",
    "searches.Search.candidate_count": "a total",
    "searches.Search.parameters": "totals and ids",
    "searches.Search.probe": "a witness's or a video's; see subjects.with_likenesses",
    "training.Run.held_out": "totals",
    "training.Run.labelled_subject_count": "a total",
    "training.Run.labels_per_attribute": "totals",
    "training.Run.models_file": "deleted by subjects.forget",
    "training.Snapshot.file": "rewritten by subjects.forget",
}


def reached_from(model):
    return {rows.model for rows in with_dependants(model.objects.all())}


def missed_by_erasure(candidates):
    """Fields outside the cascade from a subject that point into it, or could hide a subject's data."""
    reached = reached_from(Subject)
    return {
        str(field)
        for model in candidates
        for field in model._meta.fields
        if (field.related_model in reached and field.remote_field.on_delete is not models.CASCADE)
        or (model not in reached and (isinstance(field, OPAQUE) or LIKE_A_SUBJECT.search(field.name)))
    }


def test_every_field_that_could_hold_a_subject_goes_with_them_or_is_accounted_for():
    assert missed_by_erasure(apps.get_models(include_auto_created=True)) == ACCOUNTED_FOR.keys()


@isolate_apps("records.gallery")
def test_that_check_catches_a_new_model():
    class Note(models.Model):
        about = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
        subject_number = models.IntegerField()
        thumbnail = models.BinaryField()

        class Meta:
            app_label = "gallery"

    expected = {"gallery.Note.about", "gallery.Note.subject_number", "gallery.Note.thumbnail"}
    assert missed_by_erasure([Note]) == expected


@pytest.mark.parametrize("root", [Subject, Worker, Witness])
def test_no_trigger_stands_in_the_way(root):
    assert not [model for model in reached_from(root) if "DELETE" in getattr(model, "forbidden_writes", ())]


def test_everything_that_hangs_from_a_witness_or_worker_is_deleted_or_names_nobody(db):
    def kept(person):
        return {rows.model._meta.label for rows in person.held()} - {
            rows.model._meta.label for rows in person.doomed()
        }

    assert kept(WitnessPerson(Witness.objects.create())) == {
        "interviews.Witness",
        "interviews.Interview",
        "interviews.ReferenceFace",
    }
    paid = Worker(pk=1, study=apps.get_model("crowd.Study")(pk=1))
    assert kept(WorkerPerson(paid)) == {"crowd.Worker", "crowd.Payment"}
