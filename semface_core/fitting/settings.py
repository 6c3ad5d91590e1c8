"""Every constant of the prior's fit. `python -m benchmarks.prior_ablation` shows what each is worth."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from semface_core.attributes import REGIONS


def _blocks(each_region: float, **others: float) -> Mapping[str, float]:
    return field(default_factory=lambda: dict.fromkeys(REGIONS, each_region) | others)


@dataclass(frozen=True)
class Settings:
    folds: int = 5
    """Errors are measured on people left out of a fit, in this many groups."""

    # Blocks
    axes: Mapping[str, float] = _blocks(48, structure=160, shape=40, whole=128, skin_colour=9, hair_colour=9)
    """How many principal axes each block keeps."""
    whitening: float = 0.3
    """From 0, which keeps each axis's variance, to 1, which makes them equal."""
    stand_in_penalty: float = 3

    # Lengths
    structure_penalty: float = 8
    cue_penalty: float = 10
    distortion_penalty: float = 3
    variance_pooling: float = 0.15
    """Fifty sitters measure a variance to about a fifth, so each is drawn this far towards the mean."""

    # Judging
    judging_shares: Mapping[str, float] = _blocks(0.25, structure=1, whole=0.5)
    """The relative prior variance of each block's weights. A block that is not named has none."""
    judging_penalty: float = 10
    described_weight: float = 1
    """Of the photo that the judge saw, against 1 for the person's other photo."""
    knots: int = 6
    imagined_people: float = 15
    """At each knot, this many people who lie on the straight line and have the usual error."""

    # Errors
    most_hindrance: float = 20
    """The bound on the weight of each sign of a poor photo."""
    least_widening: Mapping[str, float] = field(
        default_factory=lambda: {"side_on": 1, "tiny": 0.1, "colourless": 0.25}
    )
    """Floors, set by caution, for the signs of which the training photos hold few or only imitations."""
    correlation_shrinkage: float = 0.15
    """Towards no correlation, for the lengths' errors, which are measured on few people."""

    # Look
    look_shares: Mapping[str, float] = _blocks(
        0.35, structure=0.6, shape=0.05, whole=1, skin_colour=0.03, hair_colour=0.05
    )
    """The variance that each block brings to the look vector."""
    look_steadying: float = 5
    """Added to the variance between one person's photos, in multiples of its mean, before whitening."""


DEFAULTS = Settings()
