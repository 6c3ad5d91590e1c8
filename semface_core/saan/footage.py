"""Training material: every photo in a folder of people, filmed several times and embedded."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from semface_core.errors import RefusedInputError
from semface_core.saan import cues, filming
from semface_core.types import Floats, Image, Ints
from semface_core.vision.detector import Detector
from semface_core.vision.embedder import Embedder
from semface_core.vision.images import decode_image
from semface_core.vision.landmarker import MIN_PRESENCE, Landmarker

SHOTS = 4
SHOT_FRAMES = 6


@dataclass(frozen=True)
class Tracks:
    features: Floats
    """Tracks x frames x components."""
    cues: Floats
    people: Ints
    unspoilt: Floats | None = None
    """What each track's average would be with no degradation and no stray frames."""


@dataclass(frozen=True)
class Footage:
    """A row per photo, sorted by person. Frame 0 is the photo itself, and the shots follow."""

    person: Ints
    features: Floats
    """Photos x frames x components."""
    cues: Floats

    @cached_property
    def photo_counts(self) -> Ints:
        return np.bincount(self.person)

    @cached_property
    def first_photo(self) -> Ints:
        return np.cumsum(self.photo_counts) - self.photo_counts

    @property
    def people(self) -> int:
        return len(self.photo_counts)

    @property
    def shots(self) -> int:
        return self.features.shape[1] // SHOT_FRAMES

    def of(self, people: Ints) -> "Footage":
        """These people alone, numbered again from 0 in their present order."""
        rows = np.isin(self.person, people)
        return Footage(
            np.unique(self.person[rows], return_inverse=True)[1], self.features[rows], self.cues[rows]
        )

    def tracks(
        self, people: Ints, length: int, rng: np.random.Generator, photos: slice = slice(None)
    ) -> Tracks:
        """A track of each person: runs of consecutive frames, with a few frames of someone else.

        `photos` narrows each person's photos, so that a track can be kept apart from a gallery photo.
        """
        shape = (len(people), length)
        starts_run = rng.random(shape) < rng.uniform(0.1, 1.6, (len(people), 1))
        run = np.maximum.accumulate(starts_run * np.arange(length), axis=1)

        def per_run(values: np.ndarray) -> np.ndarray:
            return np.take_along_axis(values, run, axis=1)

        choices = [range(count)[photos] for count in self.photo_counts[people]]
        first, step, count = np.array([(each.start, each.step, len(each)) for each in choices]).T[..., None]
        chosen = per_run(rng.integers(0, count, shape))
        # In real footage a person looks the same throughout, and a frame that differs is seldom a good one.
        chosen = np.where(rng.random((len(people), 1)) < 0.5, chosen[:, :1], chosen)
        photo = self.first_photo[people, None] + first + step * chosen
        # A run that reaches the end of its shot turns back, so that the motion stays continuous.
        phase = (per_run(rng.integers(0, SHOT_FRAMES, shape)) + np.arange(length) - run) % (
            2 * SHOT_FRAMES - 2
        )
        frame = 1 + SHOT_FRAMES * per_run(rng.integers(0, self.shots, shape))
        frame += np.minimum(phase, 2 * SHOT_FRAMES - 2 - phase)
        frame[per_run(rng.random(shape)) < rng.uniform(-1.2, 1.2, (len(people), 1))] = 0

        unspoilt = self.features[photo, 0].mean(axis=1)

        stray = rng.random(shape) < rng.uniform(-0.1, 0.25, (len(people), 1))
        strangers = rng.integers(0, len(self.person), shape)
        one_stranger = rng.random((len(people), 1)) < 0.5
        photo = np.where(stray, np.where(one_stranger, strangers[:, :1], strangers), photo)
        return Tracks(self.features[photo, frame], self.cues[photo, frame], people, unspoilt)

    def sequence(self, people: int, length: int, rng: np.random.Generator) -> Tracks:
        """Section 4.3's video of several people: a session of each, end to end, sampled down to `length`.

        The result is one track, whose `people` names the person in each frame.
        """
        cast = rng.choice(self.people, people, replace=False)
        session = self.first_photo[cast] + rng.integers(0, self.photo_counts[cast])
        filmed = self.features.shape[1] - 1
        kept = np.sort(rng.choice(people * filmed, min(length, people * filmed), replace=False))
        photo, frame = session[kept // filmed], 1 + kept % filmed
        return Tracks(self.features[None, photo, frame], self.cues[None, photo, frame], self.person[photo])


def photos_by_person(folder: Path) -> list[list[Path]]:
    """The files in each subfolder."""
    if not folder.is_dir():
        raise RefusedInputError(f"{folder} is not a folder.")
    people = [sorted(each.rglob("[!.]*")) for each in sorted(folder.glob("[!.]*")) if each.is_dir()]
    return [[path for path in photos if path.is_file()] for photos in people]


def aligned_people(
    people: Iterable[Sequence[Path]], embedder: Embedder, skipped: Callable[[str], object]
) -> Iterator[list[Image]]:
    """The aligned central face of each photo, for each person who has two or more."""
    detector, landmarker = Detector(), Landmarker()
    for paths in people:
        crops = []
        for path in paths:
            try:
                image = decode_image(path.read_bytes())
            except RefusedInputError as error:
                skipped(f"{path}: {error}")
                continue
            middle = np.array(image.shape[1::-1]) / 2
            face = min(
                detector.detect(image), key=lambda each: np.hypot(*(each.centre - middle)), default=None
            )
            if face is None or (mesh := landmarker.locate(image, face)).presence < MIN_PRESENCE:
                skipped(f"{path}: No face was found.")
            else:
                crops.append(embedder.align(image, mesh))
        if len(crops) >= 2:
            yield crops


def film_people(
    people: Iterable[Sequence[Image]], embedder: Embedder, rng: np.random.Generator, shots: int = SHOTS
) -> Footage:
    person, features, measured = [], [], []
    for number, crops in enumerate(people):
        for crop in crops:
            frames = [crop]
            for shot in range(shots):
                frames += filming.film(crop[:, ::-1].copy() if shot % 2 else crop, SHOT_FRAMES, rng)
            person.append(number)
            features.append(embedder.embed(frames))
            measured.append([cues.measure(frame) for frame in frames])
    return Footage(np.array(person, int), np.array(features, np.float32), np.array(measured, np.float32))
