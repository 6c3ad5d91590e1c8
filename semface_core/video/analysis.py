"""From an open recording to the tracks of its faces, and to its people."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from semface_core.saan.aggregator import Aggregator
from semface_core.video.finding import Finder, Sample
from semface_core.video.frames import Frame
from semface_core.video.grouping import Outline, group
from semface_core.video.people import appearances, clock
from semface_core.video.recordings import Recording
from semface_core.video.sightings import Picture, Sighting
from semface_core.video.tracking import Track, Tracker
from semface_core.vision.embedder import Embedder

MOST_TRACKS = 5000
_STRETCH = 5
_FEWEST_WITHOUT_LANDMARKS = 3
"""A shorter track that never had landmarks is more often clutter than a face."""

EachFrame = Callable[[Frame], object]


def _ignore(frame: Frame) -> None: ...


def samples(recording: Recording, each_frame: EachFrame = _ignore) -> Iterator[Sample]:
    """The first frame in each fifth of a second. Each lasts until the next, so they cover the recording."""
    held, held_slot = None, -1
    for frame in recording.frames():
        each_frame(frame)
        if frame.slot > held_slot:
            if held:
                yield Sample(held, frame.time)
            held, held_slot = frame, frame.slot
    if held:
        yield Sample(held, recording.read_until)


def follow_faces(
    recording: Recording, embedder: Embedder, aggregator: Aggregator, each_frame: EachFrame = _ignore
) -> Iterator[Track]:
    """Each track as soon as it ends, so that the caller can store its pictures and let it go."""
    finder, stream = Finder(embedder), samples(recording, each_frame)
    if recording.stills:
        yield from (Track(sighting) for still in stream for sighting in finder.find_in_still(still))
        return
    tracker, count = Tracker(aggregator.calibration), 0
    while stretch := list(itertools.islice(stream, _STRETCH)):
        for sample, sightings in zip(stretch, finder.find(stretch), strict=True):
            for track in filter(_is_a_face, tracker.update(sample.time, sightings)):
                count += 1
                yield track
        if count >= MOST_TRACKS:
            recording.damage = (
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
    pictures: dict[float, Picture]
    """Of the searchable frames, by time."""


def people_in(
    recording: Recording, embedder: Embedder, aggregator: Aggregator, each_frame: EachFrame = _ignore
) -> list[Person]:
    """In order of first appearance."""
    outlines, moments = [], []
    for track in follow_faces(recording, embedder, aggregator, each_frame):
        outlines.append(outline(track, aggregator))
        moments.append([replace(m, picture=None) if m.best.flaw else m for m in track.moments])
    numbers = group(outlines, aggregator.calibration).numbers
    return [
        Person(
            appearances((outlines[row].start, outlines[row].end) for row in rows),
            [moment.best for row in rows for moment in moments[row]],
            {m.best.time: m.picture for row in rows for m in moments[row] if m.picture},
        )
        for rows in (np.flatnonzero(numbers == number) for number in np.unique(numbers))
    ]
