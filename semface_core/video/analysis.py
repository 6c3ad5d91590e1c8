"""From an open clip to the tracks of its faces, and to its people."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from semface_core.saan.aggregator import Aggregator
from semface_core.video.decoding import Clip, Frame
from semface_core.video.finding import Finder, Sample
from semface_core.video.grouping import Outline, group
from semface_core.video.people import appearances, clock
from semface_core.video.sightings import Sighting
from semface_core.video.tracking import Track, Tracker
from semface_core.vision.embedder import Embedder

SAMPLES_PER_SECOND = 5
MOST_TRACKS = 5000
_STRETCH = 5
_FEWEST_WITHOUT_LANDMARKS = 3
"""A shorter track that never had landmarks is more often clutter than a face."""


def samples(clip: Clip, each_frame: Callable[[Frame], object] = lambda frame: None) -> Iterator[Sample]:
    """The first frame in each fifth of a second. Each lasts until the next, so they cover the clip."""
    size = clip.size_within()
    held, held_slot = None, -1
    for frame in clip.frames():
        each_frame(frame)
        slot = math.floor(frame.time * SAMPLES_PER_SECOND + 1e-3)
        if slot > held_slot:
            if held:
                yield Sample(held[0], frame.time, held[1])
            held, held_slot = (frame.time, clip.image(frame, size)), slot
    if held:
        yield Sample(held[0], clip.read_until, held[1])


def follow_faces(
    clip: Clip,
    embedder: Embedder,
    aggregator: Aggregator,
    each_frame: Callable[[Frame], object] = lambda frame: None,
) -> Iterator[Track]:
    """Each track as soon as it ends, so that the caller can store its pictures and let it go."""
    finder, tracker = Finder(embedder), Tracker(aggregator.calibration)
    stream, count = samples(clip, each_frame), 0
    while stretch := list(itertools.islice(stream, _STRETCH)):
        for sample, sightings in zip(stretch, finder.find(stretch), strict=True):
            for track in filter(_is_a_face, tracker.update(sample.time, sightings)):
                count += 1
                yield track
        if count >= MOST_TRACKS:
            clip.damage = (
                f"Reading stopped at {clock(stretch[-1].until)}, at the limit of {MOST_TRACKS:,} appearances."
            )
            break
    yield from filter(_is_a_face, tracker.live)


def _is_a_face(track: Track) -> bool:
    return track.has_landmarks or track.sightings >= _FEWEST_WITHOUT_LANDMARKS


def outline(track: Track, aggregator: Aggregator) -> Outline:
    frames = [moment.best for moment in track.moments if moment.best.embedding is not None]
    searchable = [frame for frame in frames if not frame.flaw]
    frames = searchable or frames
    template = None
    if frames:
        embeddings, cues = np.array([f.embedding for f in frames]), np.array([f.cues for f in frames])
        template = aggregator.pool(embeddings, cues)[0]
    return Outline(
        track.start,
        track.end,
        track.first,
        track.last,
        template,
        len(frames),
        track.steadiness,
        bool(searchable),
    )


@dataclass(frozen=True)
class Person:
    appearances: list[tuple[float, float]]
    frames: list[Sighting]


def people_in(
    clip: Clip,
    embedder: Embedder,
    aggregator: Aggregator,
    each_frame: Callable[[Frame], object] = lambda frame: None,
) -> list[Person]:
    """In order of first appearance, without their pictures."""
    outlines, frames = [], []
    for track in follow_faces(clip, embedder, aggregator, each_frame):
        outlines.append(outline(track, aggregator))
        frames.append([moment.best for moment in track.moments])
    numbers = group(outlines, aggregator.calibration)
    return [
        Person(
            appearances((outlines[row].start, outlines[row].end) for row in rows),
            [frame for row in rows for frame in frames[row]],
        )
        for rows in (np.flatnonzero(numbers == number) for number in np.unique(numbers))
    ]
