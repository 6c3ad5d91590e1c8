"""Searching a gallery by face recognition, for the first time or again. Nothing here writes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from django.db import models
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from foundation.files import read_stored
from records.gallery.history import photos_gone_since
from records.gallery.models import Embedding, FormerPhoto, Gallery, Photo, Subject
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
    photos, photo_ids = _read([_embeddings(gallery.pk, known.model)], subjects[cosines >= floor], template)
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
    """Vectors belong to photos, not to a snapshot, so it reads the photos that each record had then.

    `candidates` count even if they have been restricted or withdrawn since.
    """
    parameters = record["parameters"]
    probe = {name: np.array(each, np.float32) for name, each in record["probe"].items()}
    template = Template(probe["vector"], probe.get("structure"))
    gallery, model, then = record["gallery"], parameters["model"], record["created_at"]
    moved = photos_gone_since(then).filter(subject__gallery=gallery)
    embeddings = [
        _embeddings(gallery, model, candidates).filter(photo__created_at__lte=then),
        _embeddings(gallery, model, candidates, moved),
    ]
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
    gallery_id: int, model: str, candidates: Collection[int] = (), moved: QuerySet[FormerPhoto] | None = None
) -> QuerySet:
    """Each with its `owner`: of the photos now in searchable records, or of those that have `moved` out."""
    owner = "photo__subject" if moved is None else "photo__departures__subject"
    searchable = Q(**{f"{owner}__role": Subject.Role.SEARCH, f"{owner}__is_restricted": False})
    among = Q(photo__subject__gallery=gallery_id) if moved is None else Q(photo__departures__in=moved)
    found = Embedding.objects.filter(among, searchable | Q(**{f"{owner}__in": candidates}), model=model)
    return found.annotate(owner=F(owner))


def _blocks(embeddings: Sequence[QuerySet]) -> Iterator[tuple[Ints, Floats]]:
    """A web process replays searches too, and should not hold a whole gallery's vectors."""
    rows = chain(*(each.values_list("owner", "vector").iterator(chunk_size=BATCH) for each in embeddings))
    while block := list(islice(rows, BATCH)):
        subjects, vectors = zip(*block, strict=True)
        yield np.array(subjects), np.array([np.frombuffer(each, np.float32) for each in vectors])


def _read(embeddings: Sequence[QuerySet], subjects: Ints, like: Template) -> tuple[Photos, list[Any]]:
    """Every photo of these subjects, and its id."""
    columns = ("photo", "owner", "vector", "photo__measurement__features")
    rows = [
        row
        for batch in batches(np.unique(subjects).tolist())
        for each in embeddings
        for row in each.filter(owner__in=batch).values_list(*columns)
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
