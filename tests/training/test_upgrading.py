"""A gallery that an earlier version measured stays searchable while it is measured again."""

import io
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from django.core.management import call_command

from foundation.jobs import runner
from foundation.jobs.models import Job
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import no_progress
from labelling.training import jobs, snapshots
from records.gallery import remeasuring
from records.gallery.enrolment import enrol
from records.gallery.galleries import mark_changed
from records.gallery.models import Measurement
from records.gallery.sources import Entry
from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.features import UNSEEN
from semface_core.vision.packs import FEATURES_VERSION
from tests import support


@pytest.fixture
def analysed():
    known = dict(support.analysed())
    with mock.patch(
        "semface_core.vision.analysis.analyse_photos", lambda files, pack="": map(known.get, files)
    ):
        yield known


@pytest.fixture
def before(rated_gallery, run_jobs):
    """The ratings that today's models give."""
    run_jobs(delayed=True)
    return snapshots.load(snapshots.published(rated_gallery))


@pytest.fixture
def upgraded(rated_gallery, before, analysed):
    """With features in the layout of version 3, and runs of that time."""
    for stored in Measurement.objects.all():
        features = {
            name: values for name, values in arrays.load(stored.features).items() if name not in UNSEEN
        }
        features |= {"measures": features["measures"][[0, 1, 1]], "appearance": np.ones((11, 384), np.int8)}
        stored.version, stored.features = "3", arrays.dump(features)
        stored.save()
    rated_gallery.runs.update(features_version="3", estimator_version="1", fingerprint="")
    return rated_gallery


def current(gallery):
    return snapshots.load(snapshots.published(gallery))


def outdated():
    return Measurement.objects.exclude(version=FEATURES_VERSION)


def test_the_old_snapshot_opens_without_looks_and_rates_nobody(upgraded, before):
    assert current(upgraded).looks is None
    np.testing.assert_array_equal(current(upgraded).signatures.mean, before.signatures.mean)
    with pytest.raises(snapshots.NotTrainedError, match="after an upgrade"):
        snapshots.rate(snapshots.published(upgraded).run, [])
    assert not jobs.snapshot_to_rate_by(upgraded, no_progress).run.is_outdated


def test_a_newcomer_is_searchable_before_any_old_photo_is_measured_again(upgraded, before, run_jobs):
    newcomer = enrol(upgraded, [Entry("new", "new", "search", lambda: io.BytesIO(support.photo(15)))])[
        0
    ].subject
    run_jobs()
    now = current(upgraded)
    assert outdated().count() == len(before.subject_ids)
    assert set(now.searchable_ids) == {*before.searchable_ids, newcomer.pk}
    assert np.isfinite(now.signatures.mean).all()
    assert now.looks.any(axis=1).all()
    assert now.of(before.subject_ids).sd.mean() > before.signatures.sd.mean()


def test_everyone_is_searchable_after_each_batch_and_rated_as_if_new_at_the_end(
    upgraded, before, run_jobs, monkeypatch
):
    monkeypatch.setattr(remeasuring, "BATCH", 6)
    monkeypatch.setattr(runner, "PROGRESS_INTERVAL_SECONDS", 0)
    runner.run(enqueue(jobs.catch_up_with_upgrade).pk)
    left = set()

    def meanwhile(*_progress):
        for waiting in Job.objects.filter(kind="rate_new_faces", state="queued"):
            runner.run(waiting.pk)
        assert set(current(upgraded).searchable_ids) == set(before.searchable_ids)
        left.add((outdated().count(), outdated().filter(photo__subject__role="reference").count()))

    runner.run(Job.objects.get(kind="measure_again").pk, meanwhile)
    run_jobs()
    assert left == {(20, 12), (14, 6), (8, 0), (2, 0)}
    assert not outdated().exists()
    np.testing.assert_allclose(current(upgraded).signatures.mean, before.signatures.mean, atol=1e-4)
    np.testing.assert_allclose(current(upgraded).looks, before.looks, atol=1e-3)


@pytest.mark.django_db(transaction=True)
def test_a_photo_that_is_now_refused_stays_searchable_and_holds_up_no_other(upgraded, before, analysed):
    analysed[support.photo(13)] = RefusedInputError("No face was found in the photo.")
    call_command("retrain", "rated")
    now = current(upgraded)
    assert not outdated().exists()
    changed = np.abs(now.signatures.mean - before.signatures.mean).max(axis=1) > 1e-3
    assert now.subject_ids[changed].tolist() == [upgraded.subjects.get(name="person-01").pk]
    assert np.isfinite(now.signatures.mean).all()


def test_what_face_recognition_reads_is_left_as_it_was(upgraded, analysed):
    def structures():
        return [arrays.load(each.features)["structure"] for each in Measurement.objects.order_by("pk")]

    earlier, face = structures(), analysed[support.photo(0)]
    analysed[support.photo(0)] = replace(
        face, features={**face.features, "structure": -face.features["structure"]}
    )
    remeasuring.renew_outdated_measurements(upgraded, no_progress)
    np.testing.assert_array_equal(structures(), earlier)


def test_a_restricted_person_is_not_measured_until_released(upgraded, run_jobs):
    person = upgraded.subjects.get(name="person-00")
    for restricted in (True, False):
        mark_changed(upgraded.pk, [person.pk], is_restricted=restricted)
        enqueue(jobs.catch_up_with_upgrade)
        run_jobs()
        assert list(outdated().values_list("photo__subject", flat=True)) == [person.pk] * restricted


def test_someone_erased_during_a_batch_does_not_come_back(upgraded):
    person = upgraded.subjects.get(name="ref-00")

    def erase(done, _total, _message):
        if done == support.REFERENCES:
            person.photos.all().delete()

    remeasuring.renew_outdated_measurements(upgraded, erase)
    assert Measurement.objects.count() == support.REFERENCES + support.SEARCHABLE - 1
    assert not outdated().exists()
