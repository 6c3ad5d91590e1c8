"""The features of every photo that the prior is fitted to."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.estimation import prior
from semface_core.fitting import london
from semface_core.types import Arrays, Image
from semface_core.vision import features, geometry
from semface_core.vision.analysis import analyse_photos
from semface_core.vision.images import decode_image
from semface_core.vision.outliner import MEMBERS, Outliner
from semface_core.vision.subject import find_subject, landmarker

VIEWS = ("neutral_front", "smiling_front", "neutral_left_3quarter", "smiling_left_3quarter")
KINDS = (*VIEWS, "neutral_left_profile", "reduced", "tiny", "blurred", "covered", "lfw")


@dataclass(frozen=True)
class Corpus:
    photos: Arrays
    """As `prior.stack` gives them, with each photo's `kind`, `person` and number in its list."""

    def of_kind(self, *kinds: str) -> np.ndarray:
        return np.isin(self.photos["kind"], [KINDS.index(kind) for kind in kinds])


def lfw_photos(data: Path) -> list[Path]:
    return sorted((data / "lfw/train").glob("*/*.jpg"))


def load(data: Path, cache: Path) -> Corpus:
    """London's sitters are persons 0 to 50, and LFW's people follow."""
    if not cache.exists():
        rows = [*_london(data), *_lfw(data)]
        labels = np.array([row[1:] for row in rows]).T
        table = prior.stack([row[:1] for row in rows]) | dict(
            zip(("kind", "person", "number"), labels, strict=True)
        )
        cache.write_bytes(arrays.dump(table))
    return Corpus(arrays.load(cache.read_bytes()))


def _lfw(data: Path) -> Iterator[tuple[Arrays, int, int, int]]:
    paths = lfw_photos(data)
    people = (
        len(london.sitters(data)) + np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    )
    for number, face in enumerate(analyse_photos(path.read_bytes() for path in paths)):
        if not isinstance(face, RefusedInputError):
            yield face.features, KINDS.index("lfw"), people[number], number


def _london(data: Path) -> Iterator[tuple[Arrays, int, int, int]]:
    """Each sitter is traced by the one outline network that never saw them."""
    rng = np.random.default_rng(0)
    outliners = [Outliner([member]) for member in range(MEMBERS)]
    for sitter, paths in enumerate(zip(*(london.photos(data, view) for view in KINDS[:5]), strict=True)):
        views = {kind: decode_image(path.read_bytes()) for kind, path in zip(KINDS, paths, strict=False)}
        for kind, image in [*views.items(), *_spoiled([views[view] for view in VIEWS], rng)]:
            try:
                cutout = features.cut_out(image, landmarker.locate(image, find_subject(image)))
            except RefusedInputError:
                continue
            unseen = features.measured_features(cutout, outliners[sitter % MEMBERS])
            yield {**features.describe([cutout])[0][0], **unseen}, KINDS.index(kind), sitter, sitter


def _spoiled(views: list[Image], rng: np.random.Generator) -> Iterator[tuple[str, Image]]:
    meshes = [find_subject(image) for image in views]
    for kind, low, high, count in [
        ("reduced", 36, 48, 3),
        ("tiny", 13, 30, 2),
        ("blurred", 10, 24, 1),
        ("covered", 62, 66, 3),
    ]:
        for view in rng.permutation(len(views))[:count]:
            scale = rng.uniform(low, high) / meshes[view].pupil_distance
            image = cv2.resize(views[view], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            if kind == "blurred":
                image = cv2.resize(image, (450, 450), interpolation=cv2.INTER_CUBIC)
            if kind == "covered":
                centre = (
                    scale * meshes[view].points[rng.choice([geometry.FOREHEAD, 159, 386, 1, 13, 199]), :2]
                )
                size = rng.uniform([25, 14], [70, 32]).astype(int).tolist()
                colour = rng.uniform(0, 200) + rng.uniform(0, 50, 3)
                cv2.ellipse(image, centre.astype(int).tolist(), size, 0, 0, 360, colour.tolist(), -1)
            saved = io.BytesIO()
            PIL.Image.fromarray(image).save(saved, "JPEG", quality=int(rng.integers(60, 92)))
            yield kind, decode_image(saved.getvalue())
