"""Join the tracks of each person. Joining two people is the worse error, so doubt keeps tracks apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from semface_core.saan.calibration import WRONG_JOIN_RATE, Calibration
from semface_core.types import Floats, Ints
from semface_core.video.people import ROUNDING_S
from semface_core.video.sightings import Sighting, remoteness
from semface_core.video.tracking import SAME_PLACE, SHARE_OF_STEADINESS, needed_in_one_shot

LONGEST_ABSENCE_S = 3.0
WRONG_RESUMPTION_RATE = 0.003
"""Of strangers who take someone's place, the share that may be taken for them."""
WRONG_SUGGESTION_RATE = 0.75
"""Of people seen once, the share for whom a merge may be suggested. Looking at one costs little."""
SHARE_OF_STEADINESS_ELSEWHERE = 0.75
_FEWEST = 10
"""Fewer tracks than this get no lower threshold."""
_LEAST_STEADINESS = 0.3
"""Stands in for that of a track with fewer than two searchable frames."""


@dataclass(frozen=True)
class Outline:
    """What grouping needs to know of a track."""

    start: float
    end: float
    first: Sighting
    last: Sighting
    template: Floats | None
    frames: int
    steadiness: float
    searchable: bool


@dataclass(frozen=True)
class Grouping:
    numbers: Ints
    """A person's number for each track, from 0 in order of first appearance."""
    likely_merges: list[tuple[int, int]] = field(default_factory=list)
    """Pairs of those numbers that a user should look at, the most alike first."""


def group(tracks: Sequence[Outline], calibration: Calibration) -> Grouping:
    if not tracks:
        return Grouping(np.zeros(0, int))
    groups = _Groups(tracks, calibration)
    while offers := groups.offers():
        for first, second in offers:
            groups.join_if_still_alike(first, second)
    in_order = groups.owner[np.argsort([track.start for track in tracks], kind="stable")]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(in_order))}
    least = calibration.tracks.best_of(max(len(numbers) - 1, _FEWEST), WRONG_SUGGESTION_RATE)
    pairs = ((numbers[first], numbers[second]) for first, second in groups.most_alike(least))
    return Grouping(
        np.array([numbers[owner] for owner in groups.owner]),
        list(dict.fromkeys((min(pair), max(pair)) for pair in pairs)),
    )


def group_as_one(tracks: Sequence[Outline]) -> Grouping:
    """For stills that are known to show one person: the first track of each is theirs."""
    theirs = np.diff([track.start for track in tracks], prepend=-1) > 0
    return Grouping(np.where(theirs, 0, np.cumsum(~theirs, dtype=int)))


class _Groups:
    """A group is held in the row of one of its tracks, its owner."""

    def __init__(self, tracks: Sequence[Outline], calibration: Calibration) -> None:
        self.owner = np.arange(len(tracks))
        self._searchable = np.array([track.searchable for track in tracks])
        self._steadiness = np.array([max(track.steadiness, _LEAST_STEADINESS) for track in tracks])
        components = max(0 if track.template is None else len(track.template) for track in tracks)
        self._sums = np.zeros((len(tracks), components), np.float32)
        for row, track in enumerate(tracks):
            if track.template is not None:
                weight = track.frames**0.5 * (1 + track.searchable)
                self._sums[row] = calibration.space.project(track.template) * weight

        # Two faces in one frame are two people. Each track is also together with itself.
        start, end = np.array([(track.start, track.end) for track in tracks]).T
        self._together = (start[:, None] < end - ROUNDING_S) & (start < end[:, None] - ROUNDING_S)
        np.fill_diagonal(self._together, True)
        self._resumes = np.zeros_like(self._together)
        by_looks = calibration.tracks.best_of(max(len(tracks) - 1, _FEWEST), WRONG_JOIN_RATE)
        by_place = calibration.tracks.reached_by(WRONG_RESUMPTION_RATE)
        self._floor = np.full(self._together.shape, by_looks, np.float32)
        for earlier, later in _resumptions(tracks, start):
            pair = [earlier, later], [later, earlier]
            self._resumes[pair] = True
            self._floor[pair] = min(by_place, needed_in_one_shot(tracks[earlier].last, tracks[later].first))

    def offers(self) -> list[tuple[int, int]]:
        """Each group with the one most like it, if that is alike enough; the surest first."""
        owners, offers = np.unique(self.owner), []
        for row in owners:
            margins = self._margins(row, owners)
            if margins.max() > 1e-5:
                offers.append((margins.max(), row, owners[margins.argmax()]))
        return [(first, second) for _, first, second in sorted(offers, reverse=True)]

    def join_if_still_alike(self, first: int, second: int) -> None:
        """Either may have grown since the offer, and a chain of near misses must not join two people."""
        keep, absorbed = self.owner[first], self.owner[second]
        if not self._margins(keep, np.array([absorbed]))[0] > 0:
            return
        self.owner[self.owner == absorbed] = keep
        self._sums[keep] += self._sums[absorbed]
        for own in (self._steadiness, self._searchable):
            own[keep] = max(own[keep], own[absorbed])
        for pairs, combine in ((self._together, np.max), (self._resumes, np.max), (self._floor, np.min)):
            pairs[keep] = pairs[:, keep] = combine(pairs[[keep, absorbed]], axis=0)

    def most_alike(self, least: float) -> list[tuple[int, int]]:
        """Each group with the one most like it that it was never seen beside; the most alike first."""
        owners, pairs = np.unique(self.owner), []
        for row in owners:
            likeness = np.where(self._together[row, owners], -np.inf, self._likeness(row, owners)[0])
            if likeness.max() >= least:
                pairs.append((likeness.max(), row, owners[likeness.argmax()]))
        return [(first, second) for _, first, second in sorted(pairs, reverse=True)]

    def _likeness(self, row: int, others: Ints) -> tuple[Floats, np.ndarray]:
        """To each of the others, and whether both have a template."""
        lengths = np.linalg.norm(self._sums[others], axis=1) * np.linalg.norm(self._sums[row])
        return self._sums[others] @ self._sums[row] / np.maximum(lengths, 1e-9), lengths > 0

    def _margins(self, row: int, others: Ints) -> Floats:
        """By how much each of the others is more like this group than it needs to be."""
        (likeness, comparable), resumes = self._likeness(row, others), self._resumes[row, others]
        steadiness = np.sqrt(self._steadiness[row] * self._steadiness[others])
        share = np.where(resumes, SHARE_OF_STEADINESS, SHARE_OF_STEADINESS_ELSEWHERE)
        margins = likeness - np.maximum(self._floor[row, others], share * steadiness)
        # Faces with no template can only be joined by place, which is too little to add them to a lead.
        by_place_alone = ~comparable & resumes & ~self._searchable[row] & ~self._searchable[others]
        return np.where(self._together[row, others], -np.inf, np.where(by_place_alone, 1e-4, margins))


def _resumptions(tracks: Sequence[Outline], start: Floats) -> Iterator[tuple[int, int]]:
    """Each track with the next two that begin at the place where it ended."""
    first_boxes = np.array([track.first.box for track in tracks])
    for row, track in enumerate(tracks):
        later = np.flatnonzero((start > track.end - ROUNDING_S) & (start < track.end + LONGEST_ABSENCE_S))
        near = later[remoteness(track.last.box[None], first_boxes[later])[0] < SAME_PLACE]
        yield from ((row, each) for each in near[start[near].argsort()[:2]])
