"""The demo gallery: synthetic faces and a simulated crowd, put through the real pipeline."""

import io
from collections.abc import Sequence
from functools import partial

import numpy as np

from foundation.jobs.queue import finishing_jobs
from foundation.jobs.registry import Progress
from labelling.crowd.importing import store_simulated
from labelling.training import snapshots
from labelling.training.jobs import request_training
from labelling.training.publishing import can_rate
from records.gallery.enrolment import encode_jpeg, enrol
from records.gallery.galleries import create_gallery
from records.gallery.models import Gallery, Subject
from records.gallery.sources import Entry
from semface_core import synthetic
from semface_core.attributes import KEYS
from semface_core.errors import SemFaceError
from semface_core.ratings import simulate

GALLERY_NAME = "demo"
REFERENCES, SEARCHABLE = 40, 100
PAIRS_PER_FACE = 8
"""On each attribute. The crowd sees the references and half of the searchable faces."""
WORKERS, CARELESS_SHARE, CROWD_NOISE = 30, 0.1, 0.8


def fill_demo(progress: Progress) -> Gallery:
    """Does whatever an earlier call left undone, so a finished demo costs a few queries."""
    gallery = Gallery.objects.filter(name=GALLERY_NAME).first() or create_gallery(
        name=GALLERY_NAME,
        is_demo=True,
        asks_general_descriptors=True,
        source="Drawn by SemFace's face model. The crowd's labels are simulated.",
        legal_basis="None is needed: the faces are of nobody.",
    )
    if not gallery.is_demo:
        raise SemFaceError(
            f'A gallery of your own is called "{GALLERY_NAME}". Rename it, or set another SEMFACE_HOME.'
        )
    if not gallery.comparisons.exists():
        with finishing_jobs(progress):
            _enrol_and_label(gallery, progress)
    snapshot = snapshots.latest(gallery)
    if not (snapshot and can_rate(snapshot.run) and snapshot.run.label_count):
        with finishing_jobs(progress):
            request_training(gallery)
    return gallery


def _enrol_and_label(gallery: Gallery, progress: Progress) -> None:
    rng = np.random.default_rng(synthetic.REFERENCE_SEED)
    references, people = synthetic.reference_faces(REFERENCES, rng), synthetic.sample_faces(SEARCHABLE, rng)
    entries = [
        *_entries("reference", Subject.Role.REFERENCE, references),
        *_entries("person", Subject.Role.SEARCH, people),
    ]
    results = enrol(gallery, entries, progress=progress)
    shown = list(zip(results, [*references, *people], strict=True))[: REFERENCES + SEARCHABLE // 2]
    truth = {result.subject.pk: face.attributes for result, face in shown if result.subject}
    crowd = simulate.crowd(WORKERS, rng, noise=CROWD_NOISE, careless=CARELESS_SHARE)
    labels = {
        key: crowd.label(values, *simulate.random_pairs(len(truth), PAIRS_PER_FACE * len(truth), rng), rng)
        for key, values in zip(KEYS, np.transpose(list(truth.values())), strict=True)
    }
    store_simulated(gallery, list(truth), labels)


def _entries(prefix: str, role: str, faces: Sequence[synthetic.Face]) -> list[Entry]:
    names = (f"{prefix}-{number:03}" for number in range(1, len(faces) + 1))
    return [
        Entry(name, name, role, partial(_photo, face), is_synthetic=True)
        for name, face in zip(names, faces, strict=True)
    ]


def _photo(face: synthetic.Face) -> io.BytesIO:
    return io.BytesIO(encode_jpeg(face.photo))
