"""From photos to all that is stored about a face."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import cv2

from semface_core.errors import RefusedInputError
from semface_core.types import Arrays, Floats, Image
from semface_core.vision import features, geometry, packs, runtime
from semface_core.vision.embedder import embedder_for
from semface_core.vision.geometry import Box, Mesh
from semface_core.vision.images import decode_image
from semface_core.vision.subject import find_subject, landmarker

BATCH = 4
MAX_THREADS = 8
ENOUGH_PIXELS = 2500
"""Along a photo. A face a fifth as long already fills the portrait."""

Item = TypeVar("Item")
Result = TypeVar("Result")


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
class _Waiting:
    cutout: features.Cutout
    crop: Image
    """For the pack's embedder."""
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
        return embedder.align(image, landmarker.locate(image, mesh))

    return _in_batches(partial(_photos, align, lambda crops: list(packs.unit(embedder.embed(crops)))), files)


def _photos(
    cut: Callable[[Image, Mesh], Item], finish: Callable[[list[Item]], list[Result]], files: Sequence[bytes]
) -> list[Result | RefusedInputError]:
    cuts: list[Item | RefusedInputError] = []
    for data in files:
        try:
            image = decode_image(data, ENOUGH_PIXELS)
            cuts.append(cut(image, find_subject(image)))
        except RefusedInputError as error:
            cuts.append(RefusedInputError(str(error)))  # Without the traceback, which holds the pixels.
    usable = [item for item in cuts if not isinstance(item, RefusedInputError)]
    results = iter(finish(usable) if usable else [])
    return [item if isinstance(item, RefusedInputError) else next(results) for item in cuts]


def _cut(pack: str, image: Image, mesh: Mesh) -> _Waiting:
    mesh = landmarker.locate(image, mesh)
    cutout = features.cut_out(image, mesh)
    crop = cutout.chip if pack == "base" else embedder_for(pack).align(image, mesh)
    quality = dict(zip(("yaw", "pitch", "roll"), mesh.pose, strict=True))
    quality |= {"pupil_distance": mesh.pupil_distance, "sharpness": _sharpness(cutout.chip)}
    return _Waiting(cutout, crop, quality)


def _sharpness(crop: Image) -> float:
    """Fine detail against overall contrast: about 0.1 for a blurred face and 0.7 for a crisp one."""
    grey = cv2.cvtColor(crop[30:-20, 30:-30], cv2.COLOR_RGB2GRAY)
    return float(cv2.Laplacian(grey, cv2.CV_32F).std() / (grey.std() + 1))


def _describe(pack: str, waiting: Sequence[_Waiting]) -> list[AnalysedFace]:
    described, identities = features.describe([face.cutout for face in waiting])
    if pack != "base":
        identities = embedder_for(pack).embed([face.crop for face in waiting])
    return [
        AnalysedFace(
            face.cutout.portrait,
            face.cutout.mesh[: geometry.MESH_POINTS, :2],
            face.cutout.regions,
            identity,
            arrays,
            face.quality,
        )
        for face, identity, arrays in zip(waiting, packs.unit(identities), described, strict=True)
    ]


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
