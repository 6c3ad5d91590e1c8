"""Face tracks made from LFW, for the SAAN and grouping benchmarks."""

import numpy as np

from semface_core.saan import cues
from semface_core.saan.filming import record
from semface_core.saan.footage import Tracks, aligned_people, photos_by_person
from semface_core.types import Floats, Image
from semface_core.vision.embedder import Embedder
from tests.needs import DATA

FRAMES, TRACKS_EACH = 8, 2
SEEDS = range(5)

People = list[list[Image]]
Trial = tuple[Floats, Tracks, Tracks]


def load(embedder: Embedder) -> tuple[People, People]:
    """Every fourth person of lfw/train, on whom baselines are tuned, and all of lfw/test."""
    train, test = (photos_by_person(DATA / "lfw" / part) for part in ("train", "test"))
    return tuple(list(aligned_people(each, embedder, lambda note: None)) for each in (train[::4], test))


def spread(values: Floats, scale: float = 100, digits: int = 1) -> str:
    """The mean over seeds, and the range."""
    mean, low, high = (f"{scale * each(values):.{digits}f}" for each in (np.mean, np.min, np.max))
    return f"{mean} ({low} to {high})"


def degrade(crop: Image, rng: np.random.Generator) -> Image:
    scene = crop.copy()
    if rng.random() < 0.25:
        side = round(len(crop) * 0.2**0.5)
        top, left = rng.integers(0, len(crop) - side + 1, 2)
        scene[top : top + side, left : left + side] = rng.integers(0, 256, 3)
    side = round(np.exp(rng.uniform(np.log(12), np.log(80))))
    return record(scene, side, rng.uniform(0.4, 1.1), int(rng.integers(25, 81)))


def trial(people: People, embedder: Embedder, rng: np.random.Generator) -> Trial:
    """One clean gallery photo a person, and degraded and clean tracks from their other photos."""
    gallery, degraded, clean = [], [], []
    for number, crops in enumerate(people):
        order = rng.permutation(len(crops))
        stills = embedder.embed(crops), np.array([cues.measure(crop) for crop in crops])
        gallery.append(stills[0][order[0]])
        for _ in range(TRACKS_EACH):
            photos = rng.choice(order[1:], FRAMES)
            clean.append((stills[0][photos], stills[1][photos]))
            frames = []
            for photo in photos:
                other = people[(number + rng.integers(1, len(people))) % len(people)]
                crop = other[rng.integers(len(other))] if rng.random() < 0.08 else crops[photo]
                frames.append(degrade(crop, rng))
            degraded.append((embedder.embed(frames), np.array([cues.measure(frame) for frame in frames])))
    owners = np.repeat(np.arange(len(people)), TRACKS_EACH)
    return np.array(gallery), *(
        Tracks(*map(np.array, zip(*each, strict=True)), owners) for each in (degraded, clean)
    )
