"""What photos say of each person before any label. See docs/models/prior.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semface_core import arrays
from semface_core.attributes import COLUMN, KEYS
from semface_core.estimation.belief import Belief
from semface_core.estimation.blocks import Affine, Blocks, Projection, joined
from semface_core.estimation.hindrance import Hindrance
from semface_core.estimation.judgement import Calibration, Scale
from semface_core.estimation.lengths import Lengths
from semface_core.estimation.photos import Photos
from semface_core.features import photo_counts
from semface_core.shipped import rebuild
from semface_core.types import Floats, Ints, Signatures, SubjectFeatures
from semface_core.vision.measurements import MEASURED

FILE = Path(__file__).with_name("prior.safetensors")

MEASURED_COLUMNS = [COLUMN[key] for key in MEASURED]


@dataclass(frozen=True)
class Estimate:
    """Every array has a row per person."""

    judged: Belief
    """What a judge would say on seeing the person another day."""
    literal: Belief
    """What the photos themselves show: the lengths where there are any, and elsewhere the linear score."""
    look: Floats
    blocks: Blocks

    @property
    def signatures(self) -> Signatures:
        return Signatures(self.judged.mean, np.sqrt(self.judged.variance), self.look)


@dataclass(frozen=True)
class Errors:
    """Of one of the two estimates, over all attributes."""

    correlation: Floats
    shared: Floats
    """The share of one photo's error variance that further photos of the person would repeat."""

    def of_several(self, variance: Floats, photos: Floats) -> Floats:
        return variance * (self.shared + (1 - self.shared) / photos)


@dataclass(frozen=True)
class Prior:
    """The fitted stages, in the order in which a photo passes through them."""

    projection: Projection
    lengths: Lengths
    hindrance_to_lengths: Hindrance
    scale: Scale
    scores: Affine
    calibration: Calibration
    hindrance_to_judging: Hindrance
    unseen_variances: Floats
    """Added for a person none of whose photos SigLIP has seen."""
    judged_errors: Errors
    literal_errors: Errors
    look: Affine

    def estimate(self, subjects: Sequence[SubjectFeatures]) -> Estimate:
        """For one or more people, each with one or more photos."""
        return self.of_photos(Photos.of(subjects), photo_counts(subjects))

    def of_photos(self, photos: Photos, counts: Ints) -> Estimate:
        blocks = self.projection(photos)
        lengths = self.hindrance_to_lengths(
            self.lengths(photos, blocks["structure"]), self.hindrance_to_lengths.signs(photos, list(MEASURED))
        )
        people = _People(counts, lengths.variance.mean(axis=1) ** -2)
        blocks = {name: people.average(block) for name, block in blocks.items()}
        features = joined(blocks)
        scores = self.scores(features)
        signs = people.least(self.hindrance_to_judging.signs(photos, KEYS))
        judged = self.hindrance_to_judging(self.calibration(scores), signs)
        variance = judged.variance + people.least(photos.unseen)[:, None] * self.unseen_variances
        literal = self.hindrance_to_judging(Belief(scores, variance), signs).mean, variance.copy()
        literal[0][:, MEASURED_COLUMNS] = people.average(lengths.mean)
        literal[1][:, MEASURED_COLUMNS] = people.least(lengths.variance)
        return Estimate(
            Belief(judged.mean, self.judged_errors.of_several(variance, people.photos)),
            Belief(literal[0], self.literal_errors.of_several(literal[1], people.photos)),
            self.look(features),
            blocks,
        )

    def error_correlation(self, literal_share: Floats) -> Floats:
        """For attributes whose estimates lie these shares of the way from the judged to the literal."""
        judged, literal = np.sqrt(1 - literal_share.clip(0, 1)), np.sqrt(literal_share.clip(0, 1))
        return (
            np.outer(judged, judged) * self.judged_errors.correlation
            + np.outer(literal, literal) * self.literal_errors.correlation
        )


class _People:
    """Pools the rows of adjacent photos, each by its `worth`."""

    def __init__(self, counts: Ints, worth: Floats) -> None:
        self._starts, self._worth = np.cumsum(counts) - counts, worth[:, None]
        self._one_each = len(counts) == len(worth)
        self._total = np.add.reduceat(self._worth, self._starts)
        self.photos = self._total / np.maximum.reduceat(self._worth, self._starts)
        """How many photos like their best one each person's are worth."""

    def average(self, values: Floats) -> Floats:
        return values if self._one_each else np.add.reduceat(values * self._worth, self._starts) / self._total

    def least(self, values: np.ndarray) -> np.ndarray:
        return values if self._one_each else np.minimum.reduceat(values, self._starts)


@cache
def shipped() -> Prior:
    return rebuild(Prior, arrays.load(FILE.read_bytes()))
