"""Join the tracks of each person. Joining two people is the worse error, so doubt keeps tracks apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semface_core.saan.calibration import WRONG_JOIN_RATE, Calibration
from semface_core.types import Floats, Ints
from semface_core.video.sightings import Sighting, remoteness
from semface_core.video.tracking import SAME_PLACE, SHARE_OF_STEADINESS, same_shot

LONGEST_ABSENCE_S = 3.0
WRONG_RESUMPTION_RATE = 0.003
"""Of strangers who take someone's place, the share that may be taken for them."""
SHARE_OF_STEADINESS_ELSEWHERE = 0.75
_STEADINESS_OF_ONE_FRAME = 0.3
_ROUNDING_S = 1e-3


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


def group(tracks: Sequence[Outline], calibration: Calibration) -> Ints:
    """A person's number for each track, from 0 in order of first appearance."""
    if not tracks:
        return np.zeros(0, int)
    start, end = np.array([(track.start, track.end) for track in tracks]).T
    # Two faces in one frame are two people.
    together = (start[:, None] < end - _ROUNDING_S) & (start < end[:, None] - _ROUNDING_S)
    resumes = _resumptions(tracks, start, end)
    unbroken = np.zeros_like(resumes)
    for first, second in zip(*resumes.nonzero(), strict=True):
        if start[first] < start[second] and same_shot(tracks[first].last, tracks[second].first):
            unbroken[first, second] = unbroken[second, first] = True
    searchable = np.array([track.searchable for track in tracks])
    steadiness = np.array([max(track.steadiness, _STEADINESS_OF_ONE_FRAME) for track in tracks])
    components = max(0 if track.template is None else len(track.template) for track in tracks)
    sums = np.zeros((len(tracks), components), np.float32)
    for row, track in enumerate(tracks):
        if track.template is not None:
            sums[row] = calibration.space.project(track.template) * track.frames**0.5 * (1 + track.searchable)
    by_looks = calibration.tracks.best_of(len(tracks) - 1, WRONG_JOIN_RATE)
    by_place = calibration.tracks.reached_by(WRONG_RESUMPTION_RATE)

    def margins(row: int, others: Ints) -> Floats:
        """By how much each of the others is more like this group than it needs to be."""
        lengths = np.linalg.norm(sums[others], axis=1) * np.linalg.norm(sums[row])
        likeness = sums[others] @ sums[row] / np.maximum(lengths, 1e-9)
        steady = np.sqrt(steadiness[row] * steadiness[others])
        margin = likeness - np.where(
            resumes[row, others],
            np.maximum(by_place * ~unbroken[row, others], SHARE_OF_STEADINESS * steady),
            np.maximum(by_looks, SHARE_OF_STEADINESS_ELSEWHERE * steady),
        )
        # Faces with no template can only be joined by place, which is too little to add them to a lead.
        blind = (lengths == 0) & resumes[row, others] & ~searchable[row] & ~searchable[others]
        return np.where(together[row, others], -np.inf, np.where(blind, 1e-6, margin))

    owner = np.arange(len(tracks))
    while True:
        groups = np.unique(owner)
        offers = []
        for row in groups:
            margin = margins(row, groups)
            offers.append((margin.max(), row, groups[margin.argmax()]))
        for _, first, second in sorted((offer for offer in offers if offer[0] > 0), reverse=True):
            keep, absorbed = owner[first], owner[second]
            # Either may have grown since the offer, so that no chain of near misses joins two people.
            if margins(keep, np.array([absorbed]))[0] > 0:
                owner[owner == absorbed] = keep
                sums[keep] += sums[absorbed]
                steadiness[keep] = max(steadiness[keep], steadiness[absorbed])
                searchable[keep] |= searchable[absorbed]
                for relation in (together, resumes, unbroken):
                    relation[keep] |= relation[absorbed]
                    relation[:, keep] = relation[keep]
                together[keep, keep] = True
        if len(np.unique(owner)) == len(groups):
            numbers = {
                each: number for number, each in enumerate(dict.fromkeys(owner[start.argsort(stable=True)]))
            }
            return np.array([numbers[each] for each in owner])


def _resumptions(tracks: Sequence[Outline], start: Floats, end: Floats) -> NDArray[np.bool_]:
    """Which pairs of tracks follow each other at one place."""
    first_boxes = np.array([track.first.box for track in tracks])
    resumes = np.zeros((len(tracks),) * 2, bool)
    for row, track in enumerate(tracks):
        later = np.flatnonzero((start > end[row] - _ROUNDING_S) & (start < end[row] + LONGEST_ABSENCE_S))
        near = later[remoteness(track.last.box[None], first_boxes[later])[0] < SAME_PLACE]
        resumes[row, near[start[near].argsort()[:2]]] = True
    return resumes | resumes.T
