"""Witnesses who describe a gallery's faces as its snapshot rates them, and a gallery without photos."""

import numpy as np
from django.core.files.base import ContentFile

from labelling.training import snapshots
from labelling.training.models import Run, Snapshot
from records.gallery.models import Gallery, Subject
from retrieval.searches.searches import Origin
from semface_core import arrays
from semface_core.attributes import COLUMN, FACIAL_KEYS
from semface_core.estimation.version import ESTIMATOR_VERSION, VERSION_WITHOUT_LOOKS
from semface_core.search import simulate
from semface_core.search.testimony import Testimony

REFERENCES = 12


def simulated_gallery(name, searchable=40, sd=0.3, **details):
    """Subjects ref-0.. and person-0.. with a published snapshot, under both methods."""
    gallery = Gallery.objects.create(name=name, **details)
    names = [f"ref-{n}" for n in range(REFERENCES)] + [f"person-{n}" for n in range(searchable)]
    subjects = Subject.objects.bulk_create(
        Subject(gallery=gallery, name=name, role="reference" if row < REFERENCES else "search")
        for row, name in enumerate(names)
    )
    _truth, signatures = simulate.gallery(np.random.default_rng(3), len(names), sd)
    publish(gallery, np.array([subject.pk for subject in subjects]), signatures)
    return gallery


def publish(gallery, subject_ids, signatures, references=REFERENCES):
    """The first rows are references. Without looks, it is a snapshot of the first release."""
    table = {
        "subject_ids": subject_ids,
        "searchable": np.arange(len(subject_ids)) >= references,
        "in_use": np.ones(len(subject_ids), bool),
        "bayes.mean": signatures.mean,
        "bayes.sd": signatures.sd,
        "paper.mean": 1500 + 100 * signatures.mean,
        "paper.sd": np.full_like(signatures.sd, np.nan),
    }
    if signatures.look is not None:
        table[snapshots.LOOK] = signatures.look.astype(np.float16)
    version = VERSION_WITHOUT_LOOKS if signatures.look is None else ESTIMATOR_VERSION
    gallery.runs.update(is_published=False)
    run = Run.objects.create(
        gallery=gallery, label_count=1, labelled_subject_count=0, is_published=True, estimator_version=version
    )
    return Snapshot.objects.create(
        run=run,
        gallery_revision=gallery.revision,
        is_whole=True,
        file=ContentFile(arrays.dump(table), "snapshot"),
        searchable_count=len(subject_ids) - references,
    )


def statements(gallery, name):
    """The answers of a witness with a perfect memory of the subject's signature."""
    ratings = snapshots.load(snapshots.published(gallery))
    references = list(gallery.subjects.references().order_by("pk").values_list("pk", flat=True))
    gaps = ratings.of([gallery.subjects.get(name=name).pk]).mean - ratings.of(references).mean
    return [
        (key, reference, int(np.sign(np.nan_to_num(gaps[row, COLUMN[key]]))))
        for key in FACIAL_KEYS
        for row, reference in enumerate(references)
    ]


def witness_of(gallery, name):
    return Testimony("W-1", comparisons=statements(gallery, name))


def origin(gallery, by, **details):
    return Origin(gallery, by, "interviews:1", "Interview 1", **details)
