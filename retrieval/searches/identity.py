"""Searching a gallery by face recognition, for the first time or again. Nothing here writes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from django.db import models
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from foundation.files import read_stored
from records.gallery.models import Embedding, Gallery, Photo, Subject
from records.gallery.vectors import BATCH, batches, identity_vectors
from semface_core import arrays
from semface_core.errors import SemFaceError
from semface_core.types import Floats, Ints
from semface_core.video import matching
from semface_core.video.conditions import Conditions
from semface_core.video.matching import MOST_CANDIDATES, Photos, Template
from semface_core.vision.images import decode_image
from semface_core.vision.packs import identity_model_id

NEAREST_NEEDS_A_REASON = _("Give a reason for listing faces that are not close.")

Match = tuple[int, float]
"""A subject's id and score."""


class Strength(models.TextChoices):
    STRONG = "strong", _("Strong likeness")
    CLOSE = "close", _("Close")
    SAME_CAMERA = "same_camera", _("Not close: the camera may explain the likeness")
    NEARLY = "nearly", _("Not close, but not far off")
    WEAK = "weak", _("Not close")

    @property
    def is_close(self) -> bool:
        return self in (Strength.STRONG, Strength.CLOSE)


def strength(parameters: dict[str, Any], subject_id: int, score: float) -> Strength:
    """By what the search pinned. Those of the first release pinned only the threshold."""
    if subject_id in parameters.get("left_out", ()):
        return Strength.SAME_CAMERA
    if score >= parameters["threshold"]:
        return Strength.STRONG if score >= parameters.get("strong", np.inf) else Strength.CLOSE
    return Strength.NEARLY if score >= parameters.get("nearly", np.inf) else Strength.WEAK


@dataclass(frozen=True)
class Matches:
    close: list[Match]
    nearest: list[Match]
    """Close or not."""
    gallery_size: int
    probe: dict[str, Any]
    parameters: dict[str, Any]
    """With the probe, all that `match_again` needs."""


class ModelChangedError(SemFaceError):
    """The gallery switched its face recognition models after the template was made."""


def match(gallery: Gallery, template: Template) -> Matches:
    known = identity_vectors(gallery)
    if known.model != identity_model_id(gallery.pack):
        raise ModelChangedError(_("The gallery has just switched its face recognition models."))
    if not known.searchable.any():
        raise SemFaceError(_("The gallery has no searchable faces for its face recognition models."))
    subjects, cosines = (
        known.subject_ids[known.searchable],
        (known.vectors @ template.vector)[known.searchable],
    )
    floor = matching.shortlist_floor(subjects, cosines)
    photos, photo_ids = _read(_embeddings(gallery.pk, known.model), subjects[cosines >= floor], template)
    verdict = matching.judge(
        template, photos, len(subjects), gallery.pack, lambda row: _conditions_of(photo_ids[row])
    )
    ranked = _pairs(verdict.ranking)
    probe = {"vector": template.vector, "structure": template.structure}
    pinned = {"model": known.model, "matcher": matching.CURRENT.get(gallery.pack, ""), "shortlist": floor}
    return Matches(
        [each for each, is_close in zip(ranked, verdict.close, strict=True) if is_close][:MOST_CANDIDATES],
        ranked[:MOST_CANDIDATES],
        len(np.unique(subjects)),
        {name: values.tolist() for name, values in probe.items() if values is not None},
        pinned | verdict.bars | {"left_out": verdict.same_camera},
    )


def match_again(record: dict[str, Any], candidates: Collection[int]) -> list[Match]:
    """Vectors belong to photos, not to a snapshot, so it reads the photos that were enrolled by then.

    `candidates` count even if they have been restricted since.
    """
    parameters = record["parameters"]
    template = Template(**{name: np.array(each, np.float32) for name, each in record["probe"].items()})
    embeddings = _embeddings(record["gallery"], parameters["model"], candidates).filter(
        photo__created_at__lte=record["created_at"]
    )
    floor = parameters.get("shortlist", parameters["threshold"])
    shortlists = [subjects[vectors @ template.vector >= floor] for subjects, vectors in _blocks(embeddings)]
    if not shortlists:
        raise SemFaceError(_("The gallery no longer holds vectors of the model that was used."))
    photos, _ids = _read(embeddings, np.concatenate(shortlists), template)
    matcher = matching.fitted(parameters["matcher"]) if parameters.get("matcher") else None
    ranked = _pairs(matching.rank(template, photos, matcher))
    return [each for each in ranked if parameters.get("nearest") or strength(parameters, *each).is_close]


def _pairs(ranking: matching.Ranking) -> list[Match]:
    return list(zip(ranking.subjects.tolist(), ranking.scores.tolist(), strict=True))


def _embeddings(
    gallery_id: int, model: str, despite_restriction: Collection[int] = ()
) -> QuerySet[Embedding]:
    return Embedding.objects.filter(
        Q(photo__subject__is_restricted=False) | Q(photo__subject__in=despite_restriction),
        model=model,
        photo__subject__gallery=gallery_id,
        photo__subject__role=Subject.Role.SEARCH,
    )


def _blocks(embeddings: QuerySet[Embedding]) -> Iterator[tuple[Ints, Floats]]:
    """A web process replays searches too, and should not hold a whole gallery's vectors."""
    rows = embeddings.values_list("photo__subject", "vector").iterator(chunk_size=BATCH)
    while block := list(islice(rows, BATCH)):
        subjects, vectors = zip(*block, strict=True)
        yield np.array(subjects), np.array([np.frombuffer(each, np.float32) for each in vectors])


def _read(embeddings: QuerySet[Embedding], subjects: Ints, like: Template) -> tuple[Photos, list[Any]]:
    """Every photo of these subjects, and its id."""
    columns = ("photo", "photo__subject", "vector", "photo__measurement__features")
    rows = [
        row
        for batch in batches(np.unique(subjects).tolist())
        for row in embeddings.filter(photo__subject__in=batch).values_list(*columns)
    ]
    vectors = np.zeros((len(rows), len(like.vector)), np.float32)
    structures = np.zeros((len(rows), 0 if like.structure is None else len(like.structure)), np.float32)
    for number, (_photo, _subject, vector, features) in enumerate(rows):
        vectors[number] = np.frombuffer(vector, np.float32)
        if features and like.structure is not None:
            structures[number] = arrays.load(features)["structure"]
    return Photos(np.array([row[1] for row in rows], np.int64), vectors, structures), [row[0] for row in rows]


def _conditions_of(photo_id: Any) -> Conditions:
    photo = Photo.objects.get(pk=photo_id)
    return Conditions.of(decode_image(read_stored(photo.portrait)), photo.quality["pupil_distance"])
