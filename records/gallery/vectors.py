"""Reading stored features and identity vectors in bulk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

import numpy as np

from foundation.caches import personal_cache
from records.gallery.models import Embedding, Gallery, Measurement, Subject
from semface_core import arrays
from semface_core.features import Stacked, brought_forward
from semface_core.types import Floats, Ints
from semface_core.vision.packs import FEATURES_VERSION, identity_model_id

BATCH = 900

Id = TypeVar("Id")


def batches(ids: Sequence[Id]) -> Iterator[Sequence[Id]]:
    """Few enough ids for one query."""
    for start in range(0, len(ids), BATCH):
        yield ids[start : start + BATCH]


def subject_features(subject_ids: Sequence[int]) -> Stacked:
    """The features of each photo of each subject, in the order given and then in order of enrolment."""
    found: dict[int, list[tuple[datetime, bytes]]] = {int(subject_id): [] for subject_id in subject_ids}
    for batch in batches(list(found)):
        # Sorted here, because the database would copy every photo's features to sort them.
        stored = Measurement.objects.filter(photo__subject__in=batch)
        rows = stored.values_list("photo__subject", "photo__created_at", "version", "features")
        for subject_id, at, version, features in rows:
            found[subject_id].append((at, current_features(version, features)))
    photos = [features for subject_id in subject_ids for _at, features in sorted(found[subject_id])]
    counts = np.array([len(found[subject_id]) for subject_id in subject_ids], int)
    return Stacked(arrays.load_stacked(photos), counts)


def current_features(version: str, stored: bytes | memoryview) -> bytes:
    return bytes(stored) if version == FEATURES_VERSION else arrays.dump(brought_forward(arrays.load(stored)))


@dataclass(frozen=True)
class IdentityVectors:
    """A vector of length one per photo of the gallery's subjects in use, all from one model."""

    model: str
    subject_ids: Ints
    searchable: np.ndarray
    synthetic: np.ndarray
    vectors: Floats


def identity_vectors(gallery: Gallery) -> IdentityVectors:
    pack, revision, created_at = Gallery.objects.values_list("pack", "revision", "created_at").get(
        pk=gallery.pk
    )
    return _identity_vectors(gallery.pk, identity_model_id(pack), (revision, created_at))


@personal_cache(maxsize=1)
def _identity_vectors(gallery_id: int, model: str, _version: object) -> IdentityVectors:
    stored = Embedding.objects.filter(
        model=model,
        photo__subject__gallery=gallery_id,
        photo__subject__is_restricted=False,
        photo__subject__role__in=Subject.ROLES_IN_USE,
    ).values_list("photo__subject", "photo__subject__role", "photo__subject__is_synthetic", "vector")
    subject_ids, searchable, synthetic, packed = [], [], [], bytearray()
    for subject_id, role, is_synthetic, vector in stored.iterator(chunk_size=5000):
        subject_ids.append(subject_id)
        searchable.append(role == Subject.Role.SEARCH)
        synthetic.append(is_synthetic)
        packed += vector
    vectors = np.frombuffer(packed, np.float32).reshape(len(subject_ids), -1 if subject_ids else 0)
    return IdentityVectors(
        model, np.array(subject_ids, np.int64), np.array(searchable, bool), np.array(synthetic, bool), vectors
    )
