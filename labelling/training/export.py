"""A snapshot's signatures as rows."""

import math
from collections.abc import Iterator

from labelling.training import snapshots
from labelling.training.models import Snapshot
from records.gallery.models import Subject
from semface_core.attributes import KEYS

SIGNATURE_COLUMNS = ("subject", "attribute", "rating", "sd")


def signature_rows(snapshot: Snapshot, method: str) -> Iterator[tuple[str, str, float, float | None]]:
    """Subjects of every role, in order of enrolment. An attribute with no estimate has no row."""
    ratings = snapshots.load(snapshot, method)
    names = dict(Subject.objects.filter(gallery=snapshot.run.gallery_id).in_use().values_list("pk", "name"))
    mean, sd = ratings.signatures.mean, ratings.signatures.sd
    for row, subject_id in enumerate(ratings.subject_ids.tolist()):
        if name := names.get(subject_id):
            values = zip(
                KEYS,
                mean[row].astype(float).round(4).tolist(),
                sd[row].astype(float).round(4).tolist(),
                strict=True,
            )
            for key, rating, spread in values:
                if not math.isnan(rating):
                    yield name, key, rating, None if math.isnan(spread) else spread
