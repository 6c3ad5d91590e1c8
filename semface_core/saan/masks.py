"""Several people in one sequence, as section 3.3 has it."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from semface_core.types import Floats, Ints

TEACHER_STEPS = 5000


def threshold_mask(unit: Floats, threshold: float) -> NDArray[np.bool_]:
    """Which pairs of frames show one person, going by the cosine of these unit vectors."""
    return (unit @ unit.T >= threshold) | np.eye(len(unit), dtype=bool)


def greedy_components(mask: NDArray[np.bool_], quality: Floats) -> Ints:
    """The paper's `postprocess_mask`, as a label per frame. Component 0 holds the best frame.

    The best frame that is left takes every frame left that the mask pairs with it.
    """
    labels = np.full(len(mask), -1)
    for leader in np.argsort(-quality, kind="stable"):
        if labels[leader] < 0:
            labels[mask[leader] & (labels < 0)] = labels.max() + 1
    return labels


def select_component(labels: Ints, strategy: Literal["highest_norm", "biggest"]) -> Ints:
    """The frames that stand for a session that should show one person (section 4.5.2)."""
    return np.flatnonzero(labels == (0 if strategy == "highest_norm" else np.bincount(labels).argmax()))


def teacher_forcing(step: int, decay_steps: int = TEACHER_STEPS) -> float:
    """The chance that a training step uses the true mask: a cosine decay to zero (section 4.3)."""
    return (1 + math.cos(math.pi * min(step / decay_steps, 1))) / 2


def padded_tracks(labels: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """A row of frame numbers per component, in order, and which entries are frames and not padding."""
    sizes = np.bincount(labels)
    present = np.arange(sizes.max()) < sizes[:, None]
    frames = np.zeros(present.shape, int)
    frames[present] = np.argsort(labels, kind="stable")
    return frames, present
