"""Sequences of 2 to 64 people, as the faces that a perfect detector would give to the tracker."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.lfw_tracks import People
from semface_core.saan import cues
from semface_core.saan.aggregator import Aggregator
from semface_core.saan.filming import film
from semface_core.saan.footage import SHOT_FRAMES
from semface_core.video.analysis import outline
from semface_core.video.grouping import Grouping, group
from semface_core.video.sightings import Sighting
from semface_core.video.tracking import Tracker
from semface_core.vision.embedder import Embedder

STEP_S = 0.2
KINDS = ("one after another", "up to three at once", "returning")


@dataclass(frozen=True)
class Sequence:
    """A row per face, in order of time."""

    step: np.ndarray
    boxes: np.ndarray
    features: np.ndarray
    cues: np.ndarray
    patterns: np.ndarray
    people: np.ndarray


def compose(people: People, embedder: Embedder, kind: str, rng: np.random.Generator) -> Sequence:
    """Scenes joined by hard cuts. The next face appears where the last one was, so place is no clue."""
    shots = []
    for person in rng.choice(len(people), rng.integers(2, 65), replace=False):
        count = rng.choice([1, 2, 3], p=[0.6, 0.3, 0.1]) if kind == "returning" else 1
        photos = rng.permutation(len(people[person]))
        for photo in np.resize(photos, count):
            shots.append((person, film(people[person][photo], SHOT_FRAMES, rng)))
    waiting = [shots[index] for index in rng.permutation(len(shots))]
    faces, step = [], 0
    while waiting:
        scene, size = {}, 1 if kind == KINDS[0] else rng.integers(1, 4)
        while waiting and len(scene) < size and waiting[-1][0] not in scene:
            scene.update([waiting.pop()])
        for frame in range(SHOT_FRAMES):
            for place, (person, shot) in enumerate(scene.items()):
                box = np.tile(rng.normal([200 * place, 0], 5), 2) + np.array([0, 0, 100, 100])
                faces.append((step, box, shot[frame], person))
            step += 1
    steps, boxes, crops, owners = map(np.array, zip(*faces, strict=True))
    measured = (np.array(list(map(measure, crops))) for measure in (cues.measure, cues.pattern))
    return Sequence(steps, boxes, embedder.embed(crops), *measured, owners)


def track_and_group(sequence: Sequence, aggregator: Aggregator) -> Grouping:
    """The product's tracker and grouping, with a number for each face."""
    tracker, tracks, track_of = Tracker(aggregator.calibration), [], {}
    for step in np.unique(sequence.step):
        time, sightings = step * STEP_S, []
        for row in np.flatnonzero(sequence.step == step):
            face = sequence.features[row], sequence.cues[row], sequence.patterns[row]
            sightings.append(Sighting(time, time + STEP_S, sequence.boxes[row], 40, 0, *face))
        tracks += tracker.update(time, sightings)
        for track in tracker.live:
            if track.end > time + STEP_S / 2:
                row = np.flatnonzero(
                    (sequence.step == step) & (sequence.boxes == track.last.box).all(axis=1)
                )[0]
                track_of[row] = track
    tracks += tracker.live
    grouping = group([outline(track, aggregator) for track in tracks], aggregator.calibration)
    number = dict(zip(tracks, grouping.numbers, strict=True))
    return replace(grouping, numbers=np.array([number[track_of[row]] for row in range(len(sequence.step))]))


def with_suggestions_answered(people: np.ndarray, grouping: Grouping) -> np.ndarray:
    """By a simulated user who is never wrong, and merges only what is suggested."""
    labels, merged = grouping.numbers, np.arange(grouping.numbers.max() + 1)
    for first, second in grouping.likely_merges:
        if np.bincount(people[labels == first]).argmax() == np.bincount(people[labels == second]).argmax():
            merged[merged == merged[second]] = merged[first]
    return np.unique(merged[labels], return_inverse=True)[1]


def errors(people: np.ndarray, labels: np.ndarray) -> tuple[float, float, float]:
    """The error in the number of people, and the shares of people who are mixed with another, or split."""
    table = np.zeros((people.max() + 1, labels.max() + 1), bool)
    table[people, labels] = True
    table = table[table.any(axis=1)]
    mixed = table[:, table.sum(axis=0) > 1].any(axis=1)
    return abs(table.shape[1] - len(table)) / len(table), mixed.mean(), (table.sum(axis=1) > 1).mean()
