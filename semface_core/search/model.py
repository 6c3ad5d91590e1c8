"""The few fitted numbers that join the kinds of evidence. A search pins them all."""

from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from semface_core import arrays
from semface_core.types import Arrays, Floats

FILE = Path(__file__).with_name("witness.safetensors")


@dataclass(frozen=True)
class WitnessModel:
    """See docs/models/witness.md. Unless it says otherwise, an array has an entry per attribute."""

    centre: Floats
    """The rating from 1 to 7 that stands for a signature of 0."""
    unit: Floats
    """The steps of that scale in one unit of a signature."""
    tails: Floats
    """The degrees of freedom of the Student's t that a remembered value follows."""
    likeness_by_attribute: Floats
    likeness_by_look: Floats
    """With the last, how much each attribute, and the cosine of two looks, count in looking alike."""
    likeness_weight: Floats
    phrase_weight: Floats
    """One number each: what picks, and words beyond the attributes, are worth beside the attributes."""

    @classmethod
    def from_json(cls, numbers: dict[str, Any]) -> "WitnessModel":
        return cls(**{field.name: np.array(numbers[field.name], float) for field in fields(cls)})

    def to_json(self) -> dict[str, Any]:
        return {
            field.name: np.array(getattr(self, field.name), float).round(4).tolist() for field in fields(self)
        }

    def on_scale_of(self, trained: Arrays) -> "WitnessModel":
        """Crowd labels may have moved the origin and the unit of a gallery's signatures."""
        unit = self.unit / trained.get("scale_gain", 1.0)
        return replace(self, centre=self.centre - unit * trained.get("scale_offset", 0.0), unit=unit)


@cache
def shipped() -> WitnessModel:
    return WitnessModel(**arrays.load(FILE.read_bytes()))
