"""From photos to all that is stored about a face."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import cv2
import numpy as np

from semface_core.errors import RefusedInputError
from semface_core.types import Arrays, Floats, Image
from semface_core.vision import geometry, gist, packs, runtime
from semface_core.vision.appearance import Appearance
from semface_core.vision.embedder import embedder_for
from semface_core.vision.geometry import Box, Mesh
from semface_core.vision.images import decode_image
from semface_core.vision.subject import find_subject, landmarker
from semface_core.vision.warping import warp

BATCH = 4
MAX_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")

_appearance = Appearance()


@dataclass(frozen=True)
class AnalysedFace:
    portrait: Image
    """Upright and aligned as `geometry` says. This is what the crowd and witnesses see."""
    landmarks: Floats
    """n x 2, in portrait pixels."""
    regions: dict[str, Box]
    """Left, top, right and bottom of each of `attributes.REGIONS`, in portrait pixels."""
    identity: Floats
    """From the pack's embedder, of length one."""
    features: Arrays
    """All that both methods need. The same under every pack."""
    quality: dict[str, float]
    """`pupil_distance` in the photo's pixels; `yaw`, `pitch` and `roll` in degrees; `sharpness`."""


@dataclass(frozen=True)
class _Cut:
    """What is kept of a photo while it waits for its batch."""

    portrait: Image
    mesh: Mesh
    crops: dict[str, Image]
    quality: dict[str, float]


def analyse_photos(
    files: Iterable[bytes], pack: str = packs.DEFAULT_PACK
) -> Iterator[AnalysedFace | RefusedInputError]:
    """One result per file, in order. Only a few batches of files are read ahead."""
    return _in_batches(partial(_photos, partial(_cut, pack), partial(_describe, pack)), files)


def analyse_faces(
    faces: Iterable[tuple[Image, Mesh]], pack: str = packs.DEFAULT_PACK
) -> Iterator[AnalysedFace]:
    """The same for faces that are already located, such as those in a video's frames."""
    return _in_batches(lambda batch: _describe(pack, [_cut(pack, *face) for face in batch]), faces)


def embed_photos(files: Iterable[bytes], pack: str) -> Iterator[Floats | RefusedInputError]:
    """Only `AnalysedFace.identity`, for switching packs. Give it the originals."""
    embedder = embedder_for(pack)

    def align(image: Image, mesh: Mesh) -> Image:
        return embedder.align(image, _steady(image, mesh))

    return _in_batches(partial(_photos, align, lambda crops: list(packs.unit(embedder.embed(crops)))), files)


def _photos(
    cut: Callable[[Image, Mesh], Item], finish: Callable[[list[Item]], list[Result]], files: Sequence[bytes]
) -> list[Result | RefusedInputError]:
    cuts: list[Item | RefusedInputError] = []
    for data in files:
        try:
            image = decode_image(data)
            cuts.append(cut(image, find_subject(image)))
        except RefusedInputError as error:
            cuts.append(RefusedInputError(str(error)))  # Without the traceback, which holds the pixels.
    usable = [item for item in cuts if not isinstance(item, RefusedInputError)]
    results = iter(finish(usable) if usable else [])
    return [item if isinstance(item, RefusedInputError) else next(results) for item in cuts]


def _steady(image: Image, mesh: Mesh) -> Mesh:
    return landmarker.locate(image, mesh)


def _cut(pack: str, image: Image, mesh: Mesh) -> _Cut:
    mesh = _steady(image, mesh)
    matrix = geometry.portrait_transform(mesh)
    portrait = warp(image, matrix, geometry.PORTRAIT_WIDTH, geometry.PORTRAIT_HEIGHT, sharp=True)
    crops = {name: embedder_for(name).align(image, mesh) for name in {"base", pack}}
    yaw, pitch, roll = mesh.pose
    quality = {"pupil_distance": mesh.pupil_distance, "yaw": yaw, "pitch": pitch, "roll": roll}
    return _Cut(portrait, mesh.moved(matrix), crops, quality | {"sharpness": _sharpness(crops["base"])})


def _sharpness(crop: Image) -> float:
    """Fine detail against overall contrast: about 0.1 for a blurred face and 0.7 for a crisp one."""
    grey = cv2.cvtColor(crop[30:-20, 30:-30], cv2.COLOR_RGB2GRAY)
    return float(cv2.Laplacian(grey, cv2.CV_32F).std() / (grey.std() + 1))


def _describe(pack: str, cuts: Sequence[_Cut]) -> list[AnalysedFace]:
    identities = {
        name: packs.unit(embedder_for(name).embed([cut.crops[name] for cut in cuts]))
        for name in {"base", pack}
    }
    regions = [geometry.region_boxes(cut.mesh.points) for cut in cuts]
    appearances = _appearance.describe([cut.portrait for cut in cuts], regions)
    faces = []
    for row, (cut, boxes) in enumerate(zip(cuts, regions, strict=True)):
        features = {
            "mesh": cut.mesh.points - [*geometry.EYE_CENTRE, 0],
            "identity": identities["base"][row],
            "appearance": appearances[row],
            "conditions": [cut.quality[name] for name in ("pupil_distance", "yaw", "pitch", "sharpness")],
        } | {f"gist_{name}": values for name, values in gist.describe_regions(cut.portrait, boxes).items()}
        compact = {name: np.asarray(values, np.float16) for name, values in features.items()}
        landmarks = cut.mesh.points[:, :2]
        faces.append(
            AnalysedFace(cut.portrait, landmarks, boxes, identities[pack][row], compact, cut.quality)
        )
    return faces


def _in_batches(work: Callable[[list[Item]], list[Result]], items: Iterable[Item]) -> Iterator[Result]:
    """Each core takes whole batches, which keeps it busier than sharing each network's layers would."""
    threads = min(runtime.usable_cores(), MAX_THREADS)
    remaining = iter(items)
    running: deque[Future[list[Result]]] = deque()
    with ThreadPoolExecutor(threads, initializer=_use_one_thread) as pool:
        while batch := list(itertools.islice(remaining, BATCH)):
            running.append(pool.submit(work, batch))
            if len(running) > 2 * threads:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()


def _use_one_thread() -> None:
    import torch

    torch.set_num_threads(1)
