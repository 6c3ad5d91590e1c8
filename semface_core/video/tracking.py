"""Chain sightings into tracks, by place and by looks."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from semface_core.saan.calibration import Calibration
from semface_core.types import Floats
from semface_core.video.sightings import Picture, Sighting, remoteness

KEPT_FRAMES = 16
LONGEST_GAP_S = 1.0
SAME_PLACE = 1.0
"""In `remoteness`. Beyond it, up to FARTHEST, only a face that looks the same continues a track."""
FARTHEST = 3.0
MISSED_CUT_RATE = 0.001
"""Of cuts to another person at the same spot, the share that may go unnoticed."""
SAME_SHOT, LOOKS_IN_SAME_SHOT = 0.47, 0.3
"""Likeness of patterns, plus this share of that of faces. One cut in a hundred passes on lfw/train."""
SHARE_OF_STEADINESS = 0.68
"""Strangers filmed by one camera look far more alike than strangers in general. So where a face has
changed little from frame to frame, the next frame must be nearly as alike."""


@dataclass(frozen=True)
class Moment:
    """A stretch of a track, and its best frame."""

    start: float
    end: float
    best: Sighting
    picture: Picture | None


class Track:
    """Holds at most KEPT_FRAMES moments: as it grows, neighbouring moments are joined."""

    def __init__(self, sighting: Sighting) -> None:
        self.moments: list[Moment] = []
        self.first = self.last = replace(sighting, cut_picture=None)
        self.sightings = 0
        self.recent: deque[Floats] = deque(maxlen=4)
        """Its last embeddings. Once it has had a searchable frame, only those count."""
        self.searchable = False
        self.steadiness = 0.0
        """How alike its successive searchable frames have lately been."""
        self._per_moment = 1
        self.add(sighting)

    @property
    def start(self) -> float:
        return self.moments[0].start

    @property
    def end(self) -> float:
        return self.moments[-1].end

    @property
    def has_landmarks(self) -> bool:
        return bool(self.recent)

    def add(self, sighting: Sighting, likeness: float = 0) -> None:
        self.last = replace(sighting, cut_picture=None)
        if not sighting.flaw and self.searchable:
            self.steadiness += (likeness - self.steadiness) * (0.3 if self.steadiness else 1)
        elif not sighting.flaw:
            self.searchable = True
            self.recent.clear()
        if sighting.embedding is not None and not (sighting.flaw and self.searchable):
            self.recent.append(sighting.embedding)
        if self.sightings == KEPT_FRAMES * self._per_moment:
            self.moments = list(map(_joined, self.moments[::2], self.moments[1::2]))
            self._per_moment *= 2
        moment = Moment(self.end if self.moments else sighting.time, sighting.until, sighting, None)
        if self.sightings % self._per_moment:
            moment = _joined(self.moments.pop(), moment)
        if moment.best is sighting:
            picture = sighting.cut_picture() if sighting.cut_picture else None
            moment = replace(moment, best=replace(self.last, pattern=None), picture=picture)
        self.moments.append(moment)
        self.sightings += 1


def _joined(first: Moment, second: Moment) -> Moment:
    return replace(max(first, second, key=lambda each: each.best.quality), start=first.start, end=second.end)


def needed_in_one_shot(first: Sighting, second: Sighting) -> float:
    """How alike two successive faces must be to pass for one shot, given how alike their pixels are."""
    if first.pattern is None or second.pattern is None:
        return np.inf
    return (SAME_SHOT - float(first.pattern @ second.pattern)) / LOOKS_IN_SAME_SHOT


class Tracker:
    def __init__(self, calibration: Calibration) -> None:
        self._space = calibration.space
        self._alike = calibration.frames.reached_by(MISSED_CUT_RATE)
        self.live: list[Track] = []

    def update(self, time: float, sightings: Sequence[Sighting]) -> list[Track]:
        """Takes the faces of the next frame, and returns the tracks that have ended."""
        ended = [track for track in self.live if time - track.end > LONGEST_GAP_S]
        live = [track for track in self.live if track not in ended]
        continued: set[Track] = set()
        unclaimed = dict(enumerate(sightings))
        if live and sightings:
            remote = remoteness(np.array([t.last.box for t in live]), np.array([s.box for s in sightings]))
            likeness = self._likeness(live, sightings)
            needed = np.array([[self._needed(track, each) for each in sightings] for track in live])
            by_looks = np.where(
                (likeness >= needed) & (remote < FARTHEST), remote / FARTHEST - likeness, np.inf
            )
            costs = np.where(np.isnan(likeness) & (remote < SAME_PLACE), remote, by_looks)
            for row, column in zip(*np.unravel_index(costs.argsort(axis=None), costs.shape), strict=True):
                if np.isinf(costs[row, column]):
                    break
                if column in unclaimed and live[row] not in continued:
                    live[row].add(unclaimed.pop(column), float(likeness[row, column]))
                    continued.add(live[row])
            # Someone else has taken its place: a cut, which a track must not bridge.
            taken = remote.min(axis=1) < SAME_PLACE / 2
            ended += [t for t, gone in zip(live, taken, strict=True) if gone and t not in continued]
        self.live = [track for track in live if track not in ended] + list(map(Track, unclaimed.values()))
        return ended

    def _needed(self, track: Track, sighting: Sighting) -> float:
        """A poor frame's embedding says little, so there the pixels count. Two good frames must agree."""
        if track.searchable and not sighting.flaw:
            return max(self._alike, SHARE_OF_STEADINESS * track.steadiness)
        return min(self._alike, needed_in_one_shot(track.last, sighting))

    def _likeness(self, tracks: Sequence[Track], sightings: Sequence[Sighting]) -> Floats:
        """To each track's last frame or its last few, whichever is more. NaN without an embedding."""
        likeness = np.full((len(tracks), len(sightings)), np.nan)
        columns = [column for column, each in enumerate(sightings) if each.embedding is not None]
        if columns:
            seen = self._space.project(np.array([sightings[column].embedding for column in columns]))
            for row, track in enumerate(tracks):
                if track.recent:
                    known = self._space.project(np.array([track.recent[-1], np.mean(track.recent, axis=0)]))
                    likeness[row, columns] = (known @ seen.T).max(axis=0)
        return likeness
