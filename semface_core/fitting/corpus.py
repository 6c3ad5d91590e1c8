"""The two sets of photos that the prior is fitted to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semface_core.attributes import KEYS
from semface_core.errors import RefusedInputError
from semface_core.estimation.photos import Photos
from semface_core.features import UNSEEN
from semface_core.fitting import london
from semface_core.fitting.cache import FeatureCache
from semface_core.fitting.london import PROFILE, VIEWS
from semface_core.fitting.spoiling import Flaw, spoil
from semface_core.types import Arrays, Floats, Ints
from semface_core.vision import features
from semface_core.vision.images import decode_image
from semface_core.vision.outliner import MEMBERS, Outliner
from semface_core.vision.subject import find_subject, landmarker

COPIES_OF_A_SITTER = {Flaw.REDUCED: 2, Flaw.TINY: 1, Flaw.BLURRED: 1, Flaw.COVERED: 2}

DESCRIBED, OTHER = "described", "other"
"""The photo of a person that the judge saw, and another."""
EVERYDAY_FLAWS = (Flaw.TINY, Flaw.BLURRED, Flaw.COVERED, Flaw.GREY)
SPOILED_PEOPLE = 200


@dataclass(frozen=True)
class Corpus:
    """Every array has a row per photo."""

    photos: Photos
    person: Ints
    kind: NDArray[np.str_]
    truth: Floats
    """Of the photo's person: a sitter's published lengths, or the judge's ratings from 1 to 7."""

    def of_kind(self, *kinds: str) -> NDArray[np.bool_]:
        return np.isin(self.kind, kinds)

    def pairs(self, first: str = DESCRIBED, second: str = OTHER) -> tuple[Ints, Ints]:
        """The rows of two kinds of photo, for each person who has both."""
        these, those = np.flatnonzero(self.of_kind(first)), np.flatnonzero(self.of_kind(second))
        _both, here, there = np.intersect1d(self.person[these], self.person[those], return_indices=True)
        return these[here], those[there]

    def select(self, rows: NDArray[Any]) -> "Corpus":
        return Corpus(self.photos.select(rows), self.person[rows], self.kind[rows], self.truth[rows])


class _Shot(NamedTuple):
    file: bytes
    person: int
    kind: str


def everyday(data: Path, descriptions: Path, cache: FeatureCache) -> Corpus:
    """Two photos of each described person of LFW, and a spoiled copy of some people's other photo."""
    rows = london.rows_of(descriptions)
    described = [data / row["path"] for row in rows]
    shots = [_Shot(path.read_bytes(), person, DESCRIBED) for person, path in enumerate(described)]
    others = [_Shot(first_photo(path).read_bytes(), person, OTHER) for person, path in enumerate(described)]
    found = cache.features([shot.file for shot in shots + others])
    usable = [shot for shot, photo in zip(others, found[len(shots) :], strict=True) if photo]
    rng = np.random.default_rng(0)
    chosen = rng.permutation(len(usable))[:SPOILED_PEOPLE]
    copies = [
        _spoiled(usable[at], EVERYDAY_FLAWS[n % len(EVERYDAY_FLAWS)], rng) for n, at in enumerate(chosen)
    ]
    found += cache.features([shot.file for shot in copies])
    return _corpus(
        shots + others + copies, found, np.array([[float(row[key]) for key in KEYS] for row in rows])
    )


def first_photo(described: Path) -> Path:
    return described.with_name(f"{described.parent.name}_0001.jpg")


def studio(data: Path, cache: FeatureCache) -> Corpus:
    """The London sitters in five views and spoiled copies, each traced by the network that never saw them."""
    rng, shots, found = np.random.default_rng(0), [], []
    outliners = [Outliner([member]) for member in range(MEMBERS)]
    for sitter, paths in enumerate(zip(*(london.photos(data, v) for v in (*VIEWS, PROFILE)), strict=True)):
        own = [_Shot(path.read_bytes(), sitter, path.parent.name) for path in paths]
        for flaw, count in COPIES_OF_A_SITTER.items():
            own += [_spoiled(own[view], flaw, rng) for view in rng.permutation(len(VIEWS))[:count]]
        member = sitter % MEMBERS
        analyse = partial(_geometry, outliners[member])
        found += cache.features([shot.file for shot in own], analyse, f"outline-{member}")
        shots += own
    return _corpus(shots, found, london.published_lengths(data))


def _geometry(outliner: Outliner, files: Iterable[bytes]) -> Iterator[Arrays | None]:
    """The lengths owe nothing to SigLIP, so it is not run."""
    for image in map(decode_image, files):
        try:
            cutout = features.cut_out(image, landmarker.locate(image, find_subject(image)))
        except RefusedInputError:
            yield None
            continue
        structure = features.structures_of([cutout])[1][0]
        yield {**features.measured_features(cutout, outliner), "structure": structure, **UNSEEN}


def _spoiled(shot: _Shot, flaw: Flaw, rng: np.random.Generator) -> _Shot:
    return _Shot(spoil(shot.file, flaw, rng), shot.person, flaw.value)


def _corpus(shots: Sequence[_Shot], found: Sequence[Arrays | None], truth: Floats) -> Corpus:
    kept = [shot for shot, photo in zip(shots, found, strict=True) if photo]
    person = np.array([shot.person for shot in kept])
    photos = Photos.of([[photo] for photo in found if photo])
    return Corpus(photos, person, np.array([shot.kind for shot in kept]), truth[person])
