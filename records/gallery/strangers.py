"""Keeping a photo of someone else out of a record."""

import numpy as np
from django.db.models import QuerySet

from records.gallery.models import Embedding, Gallery, Photo, Subject
from semface_core.types import Floats
from semface_core.vision import packs

HELD_BELOW = {"base": 0.91, "sface": 0.3, "arcface": 0.2}
"""Under `base`, both mistakes are equally rare on lfw/train. The others are set by convention."""
STILL_HELD = "It still waits for someone to decide whether it shows this person."


def likeness(vector: Floats, others: Floats) -> float:
    """Of a photo to a record. Unlike the best match, the mean does not rise with the number of photos."""
    return float(packs.similarity(vector, others).mean())


def are_one_person(vectors: Floats, pack: str) -> bool:
    """Beyond doubt: a mistake the other way only leaves two records to merge."""
    limit = packs.thresholds(pack).same_person
    return all(likeness(vectors[row], np.delete(vectors, row, 0)) >= limit for row in range(len(vectors)))


def doubt_about(vector: Floats, subject: Subject, pack: str) -> str:
    """Why a new photo should wait for a person to decide, or nothing."""
    stored = Embedding.objects.filter(photo__subject=subject, model=packs.identity_model_id(pack))
    others = np.array([np.frombuffer(each, np.float32) for each in stored.values_list("vector", flat=True)])
    if len(others) and likeness(vector, others) < HELD_BELOW[pack]:
        return "It seems to show someone other than the person in this record."
    # Among a hundred strangers, as in a folder for a year, one would pass by chance.
    if subject.photos_aside.filter(is_held=True).count() > max(len(others), 1):
        return "Most of the photos given for this record seem to show other people."
    return ""


def held_photos(gallery: Gallery) -> QuerySet[Photo]:
    held = Photo.objects.filter(is_held=True, kept_for__gallery=gallery, kept_for__is_restricted=False)
    return held.select_related("kept_for").order_by("created_at")
