"""Galleries for tests, built by the real pipeline."""

import io
from functools import cache, partial
from unittest import mock

import numpy as np
from django.test import Client
from django.utils import timezone

from foundation.jobs import runner
from foundation.jobs.models import Job
from records.gallery.enrolment import encode_jpeg, enrol
from records.gallery.models import Gallery
from records.gallery.sources import Entry
from tests.keeping import kept

PASSWORD = "correct horse battery"
REFERENCES, SEARCHABLE = 12, 8


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def run_jobs(*, delayed=False, allow_failure=False):
    """Do what a worker would, until nothing is due. `delayed` brings debounced jobs forward too."""
    waiting = Job.objects.filter(state=Job.State.QUEUED).order_by("created_at")
    while True:
        if delayed:
            waiting.update(run_after=timezone.now())
        job = waiting.filter(run_after__lte=timezone.now()).first()
        if job is None:
            return
        runner.run(job.pk)
        job.refresh_from_db()
        assert allow_failure or job.state != Job.State.FAILED, job.error


@cache
def faces():
    """Synthetic faces with known attributes: the references, then the searchable ones."""
    from semface_core import synthetic

    rng = np.random.default_rng(7)
    return [*synthetic.reference_faces(REFERENCES, rng), *synthetic.sample_faces(SEARCHABLE, rng)]


@kept("synthetic")
def _photos():
    return [encode_jpeg(face.image) for face in faces()]


def photo(number):
    return _photos()[number]


@kept("synthetic", "vision")
def analysed():
    from semface_core.vision.analysis import analyse_photos

    return dict(zip(_photos(), analyse_photos(_photos()), strict=True))


def enrol_faces(gallery):
    """Enrols `faces()` as ref-00.. and person-00... The models run on them only once."""
    names = [f"ref-{n:02}" for n in range(REFERENCES)] + [f"person-{n:02}" for n in range(SEARCHABLE)]
    entries = [
        Entry(name, name, "reference" if n < REFERENCES else "search", partial(io.BytesIO, photo(n)), True)
        for n, name in enumerate(names)
    ]
    known = analysed()
    with mock.patch("semface_core.vision.analysis.analyse_photos", lambda files, pack: map(known.get, files)):
        results = enrol(gallery, entries)
    assert not [result.cause for result in results if result.cause]


def rated_gallery(name, **details):
    gallery = Gallery.objects.create(name=name, **details)
    enrol_faces(gallery)
    run_jobs()
    gallery.refresh_from_db()
    return gallery
