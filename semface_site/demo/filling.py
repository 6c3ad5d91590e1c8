"""The demo gallery: synthetic faces and a simulated crowd, put through the real pipeline."""

import numpy as np

from foundation.jobs.queue import finishing_jobs
from foundation.jobs.registry import Progress
from labelling.crowd.importing import store_simulated
from labelling.training import snapshots
from labelling.training.jobs import request_training
from labelling.training.publishing import can_rate
from records.gallery.galleries import create_gallery
from records.gallery.models import Gallery, Subject
from records.gallery.references import add_shipped_faces
from semface_core.attributes import KEYS
from semface_core.errors import SemFaceError
from semface_core.ratings import simulate
from semface_core.synthetic import stock

GALLERY_NAME = "demo"
LABELLED_REFERENCES, LABELLED_PEOPLE = 60, 30
PAIRS_PER_FACE = 8
"""On each attribute."""
WORKERS, CARELESS_SHARE, CROWD_NOISE = 30, 0.1, 0.8


def fill_demo(progress: Progress) -> Gallery:
    """Does whatever an earlier call left undone, so a finished demo costs a few queries."""
    gallery = Gallery.objects.filter(name=GALLERY_NAME).first() or create_gallery(
        name=GALLERY_NAME,
        is_demo=True,
        asks_general_descriptors=True,
        source="Faces of nobody that ship with SemFace. The crowd's labels are simulated.",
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
    references = add_shipped_faces(gallery, stock.REFERENCES, Subject.Role.REFERENCE, progress=progress)
    people = add_shipped_faces(gallery, stock.DEMO_PEOPLE, Subject.Role.SEARCH, prefix="person-")
    labelled = [
        *zip(references[:LABELLED_REFERENCES], stock.REFERENCES, strict=False),
        *zip(people[:LABELLED_PEOPLE], stock.DEMO_PEOPLE, strict=False),
    ]
    drawn = stock.attributes()
    truth = {subject.pk: drawn[number] for subject, number in labelled if subject}
    rng = np.random.default_rng(0)
    crowd = simulate.crowd(WORKERS, rng, noise=CROWD_NOISE, careless=CARELESS_SHARE)
    labels = {
        key: crowd.label(values, *simulate.random_pairs(len(truth), PAIRS_PER_FACE * len(truth), rng), rng)
        for key, values in zip(KEYS, np.transpose(list(truth.values())), strict=True)
    }
    store_simulated(gallery, list(truth), labels)
