from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from semface_core.types import Floats


@dataclass(frozen=True)
class Belief:
    """Independent Gaussians."""

    mean: Floats
    variance: Floats

    def select(self, rows: NDArray[Any]) -> "Belief":
        return Belief(self.mean[rows], self.variance[rows])

    def towards(self, other: "Belief", share: Floats | float) -> "Belief":
        return Belief(
            self.mean + share * (other.mean - self.mean),
            self.variance + share * (other.variance - self.variance),
        )
