import csv
import io

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from labelling.crowd.importing import store_simulated
from labelling.training import fitting, rating, snapshots
from labelling.training.erasure import forget_subjects
from labelling.training.jobs import request_training, training_jobs
from labelling.training.models import Run
from records.gallery.enrolment import enrol
from records.gallery.galleries import mark_changed
from records.gallery.sources import Entry
from semface_core.attributes import COLUMN, FACIAL_KEYS
from semface_core.errors import SemFaceError
from semface_core.ratings import simulate
from tests import support

LABELLED = ("nose_width", "lip_thickness")


def add_labels(gallery, count=150, seed=0):
    ids = np.array(gallery.subjects.references().order_by("name").values_list("pk", flat=True))
    truth = np.array([face.attributes for face in support.faces()[: len(ids)]])
    rng = np.random.default_rng(seed)
    store_simulated(
        gallery, ids, {key: simulate.comparisons(truth[:, COLUMN[key]], count, rng) for key in LABELLED}
    )


def add_face(gallery, name):
    return enrol(gallery, [Entry(name, name, "search", lambda: io.BytesIO(support.photo(15)))])[0].subject


def searchable(gallery):
    return set(snapshots.load(snapshots.published(gallery)).searchable_ids.tolist())


def test_before_any_label_every_face_has_every_rating(rated_gallery, capsys):
    call_command("signatures", "rated")
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    rated = {(row["subject"], row["attribute"]) for row in rows if float(row["sd"]) > 0}
    assert rated >= {(subject.name, key) for subject in rated_gallery.subjects.all() for key in FACIAL_KEYS}
    with pytest.raises(CommandError, match="needs crowd labels"):
        call_command("signatures", "rated", method="paper")


def test_labels_bring_one_retrain_after_a_pause(rated_gallery, run_jobs, django_capture_on_commit_callbacks):
    run_jobs(delayed=True)
    with django_capture_on_commit_callbacks(execute=True):
        add_labels(rated_gallery)
        add_labels(rated_gallery, seed=1)
    run_jobs()
    assert snapshots.published(rated_gallery).run.label_count == 0
    assert training_jobs(rated_gallery).filter(state="queued").count() == 1
    run_jobs(delayed=True)
    run = snapshots.published(rated_gallery).run
    assert run.label_count == 600
    assert run.held_out["bayes"].keys() == run.held_out["paper"].keys() == set(LABELLED)


def test_unchanged_inputs_are_not_trained_again(rated_gallery):
    assert fitting.train(rated_gallery) == snapshots.published(rated_gallery).run


def test_retraining_never_runs_the_vision_models(rated_gallery, run_jobs, monkeypatch):
    monkeypatch.delattr("semface_core.vision.analysis.analyse_photos")
    add_labels(rated_gallery)
    request_training(rated_gallery)
    run_jobs()
    assert snapshots.published(rated_gallery).run.label_count == 300


def test_a_failed_run_leaves_the_last_snapshot_in_place(rated_gallery, run_jobs, monkeypatch):
    before = snapshots.published(rated_gallery)
    add_labels(rated_gallery)
    monkeypatch.setattr("labelling.training.publishing.audit.record", lambda *args, **kwargs: 1 / 0)
    job = request_training(rated_gallery)
    run_jobs(allow_failure=True)
    job.refresh_from_db()
    assert job.state == "failed"
    assert (snapshots.published(rated_gallery), rated_gallery.runs.count()) == (before, 1)


@pytest.mark.parametrize("max_parts", [1, 32])
def test_a_new_face_becomes_searchable_and_the_old_snapshot_stays(
    rated_gallery, run_jobs, monkeypatch, max_parts
):
    monkeypatch.setattr(rating, "MAX_PARTS", max_parts)
    before, known = snapshots.published(rated_gallery), searchable(rated_gallery)
    newcomer = add_face(rated_gallery, "newcomer")
    run_jobs()
    after = snapshots.published(rated_gallery)
    assert (after.run, after.searchable_count) == (before.run, len(known) + 1)
    assert searchable(rated_gallery) == known | {newcomer.pk}
    assert not snapshots.load(before).contains([newcomer.pk]).any()
    twin = rated_gallery.subjects.get(name="person-03")
    np.testing.assert_allclose(*snapshots.load(after).of([newcomer.pk, twin.pk]).mean, atol=0.1)


def test_a_restricted_subject_leaves_the_next_snapshot(rated_gallery, run_jobs):
    subject = rated_gallery.subjects.searchable().first()
    mark_changed(rated_gallery.pk, [subject.pk], is_restricted=True)
    run_jobs()
    assert not snapshots.load(snapshots.published(rated_gallery)).contains([subject.pk]).any()


def test_a_clearly_worse_run_waits_for_a_person(rated_gallery, client_of, researcher):
    add_labels(rated_gallery)
    good = fitting.train(rated_gallery)
    Run.objects.filter(pk=good.pk).update(held_out={"bayes": dict.fromkeys(LABELLED, 1.0)})
    add_labels(rated_gallery, seed=1)
    worse = fitting.train(rated_gallery)
    assert "fell from 100.0%" in worse.held_back
    assert snapshots.published(rated_gallery).run == good
    client_of(researcher).post(reverse("training:publish", args=[rated_gallery.pk, worse.pk]))
    assert snapshots.published(rated_gallery).run == worse


def test_a_roll_back_holds_and_keeps_later_faces_searchable(rated_gallery, client_of, researcher, run_jobs):
    first = snapshots.published(rated_gallery).run
    newcomer = add_face(rated_gallery, "newcomer")
    add_labels(rated_gallery)
    run_jobs(delayed=True)
    client_of(researcher).post(reverse("api:publish_run", args=[rated_gallery.pk, first.pk]))
    add_labels(rated_gallery, seed=1)
    request_training(rated_gallery)
    run_jobs(delayed=True)
    assert snapshots.published(rated_gallery).run == first
    assert newcomer.pk in searchable(rated_gallery)
    newest, page = (
        Run.objects.latest("pk"),
        client_of(researcher).get(reverse("training:runs", args=[rated_gallery.pk])),
    )
    assert f"Release, and publish run {newest.pk}" in page.text
    with pytest.raises(CommandError, match=f"rolled back to run {first.pk}"):
        call_command("retrain", rated_gallery.name)

    client_of(researcher).post(reverse("training:publish", args=[rated_gallery.pk, newest.pk]))
    add_labels(rated_gallery, seed=2)
    run_jobs(delayed=True)
    assert snapshots.published(rated_gallery).run_id > newest.pk


def test_erasure_takes_a_subject_out_of_old_snapshots_and_retires_the_models(rated_gallery, run_jobs):
    old = snapshots.published(rated_gallery)
    subject_id = rated_gallery.subjects.searchable().first().pk
    assert forget_subjects(rated_gallery, [subject_id]) == {"snapshots": 1, "models": 1}
    rated_gallery.subjects.filter(pk=subject_id).delete()
    assert not snapshots.load(old).contains([subject_id]).any()
    run_jobs()
    assert snapshots.published(rated_gallery).run != old.run
    with pytest.raises(SemFaceError, match="erasure"):
        snapshots.rate(Run.objects.get(pk=old.run_id), [])


def test_a_run_overtaken_by_an_erasure_starts_over(rated_gallery, run_jobs, monkeypatch):
    erased = rated_gallery.subjects.searchable().first().pk
    write_part = rating.write_part

    def erase_first(*args, **kwargs):
        rated_gallery.subjects.filter(pk=erased).delete()
        return write_part(*args, **kwargs)

    monkeypatch.setattr(rating, "write_part", erase_first)
    add_labels(rated_gallery)
    request_training(rated_gallery)
    run_jobs()
    assert snapshots.published(rated_gallery).run.label_count == 300
    assert erased not in searchable(rated_gallery)


@pytest.mark.parametrize("method", ["bayes", "paper"])
def test_exported_signatures_are_the_snapshots_and_names_stay_text(
    rated_gallery, client_of, researcher, method
):
    name = '=SUM("a", 100%s)'
    subject = rated_gallery.subjects.searchable().first()
    rated_gallery.subjects.filter(pk=subject.pk).update(key=name)
    add_labels(rated_gallery)
    fitting.train(rated_gallery)
    export = client_of(researcher).get(
        reverse("training:signatures", args=[rated_gallery.pk]), {"method": method}
    )
    rows = [
        row for row in csv.DictReader(io.StringIO(export.getvalue().decode())) if row["subject"] == f"'{name}"
    ]
    assert {row["attribute"] for row in rows} == set(LABELLED if method == "paper" else COLUMN)
    signature = snapshots.load(snapshots.published(rated_gallery), method).of([subject.pk])
    for row in rows:
        stored = [part[0, COLUMN[row["attribute"]]] for part in (signature.mean, signature.sd)]
        np.testing.assert_allclose([float(row["rating"]), float(row["sd"] or "nan")], stored, atol=1e-3)


@pytest.mark.parametrize(("labels", "shown"), [(1, None), (99, None), (100, 0.75)])
def test_no_accuracy_is_claimed_from_a_handful_of_labels(labels, shown):
    assert (
        Run(label_count=labels, held_out={"bayes": {"nose_width": 1.0, "eye_size": 0.5}}).accuracy() == shown
    )
