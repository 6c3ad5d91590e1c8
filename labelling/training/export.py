"""A snapshot's signatures as CSV."""

from collections.abc import Iterator

import numpy as np

from foundation.caches import personal_cache
from foundation.tables import csv_chunks
from labelling.training import snapshots
from labelling.training.models import Snapshot
from records.gallery.models import Subject
from semface_core.attributes import KEYS

SUBJECTS_PER_CHUNK = 500
NAME = "\0"
"""Stands for the subject in a template. No name contains it."""


def signatures_csv(snapshot: Snapshot, method: str) -> Iterator[str]:
    """Subjects of every role, in order of enrolment. An attribute with no estimate has no row.

    All of a subject's rows are formatted in one step, since a large gallery has ten million.
    """
    ratings = snapshots.load(snapshot, method)
    names = dict(Subject.objects.filter(gallery=snapshot.run.gallery_id).in_use().values_list("pk", "key"))
    rows = np.flatnonzero(np.isin(ratings.subject_ids, list(names)))
    yield "subject,attribute,rating,sd\n"
    for start in range(0, len(rows), SUBJECTS_PER_CHUNK):
        chunk = rows[start : start + SUBJECTS_PER_CHUNK]
        values = np.stack([ratings.signatures.mean[chunk], ratings.signatures.sd[chunk]], axis=-1)
        known = ~np.isnan(values) & ~np.isnan(values[..., :1])
        # Names hold no line break, so each comes back as one line, quoted and guarded as a cell.
        first, *rest = ([names[pk]] for pk in ratings.subject_ids[chunk].tolist())
        cells = "".join(csv_chunks(first, rest)).split("\n")
        yield "".join(
            (_template(mask.tobytes()) % tuple(numbers[mask].tolist())).replace(NAME, cell)
            for cell, numbers, mask in zip(cells[:-1], values, known, strict=True)
        )


@personal_cache(maxsize=64)
def _template(known: bytes) -> str:
    """`known` says, for each attribute in turn, whether there is a rating and whether there is an sd."""
    return "".join(
        f"{NAME},{key},%.4f,{'%.4f' if has_sd else ''}\n"
        for key, has_rating, has_sd in zip(KEYS, known[::2], known[1::2], strict=True)
        if has_rating
    )
