"""What the pixels of an aligned face say about its quality."""

import numpy as np

from semface_core.types import Floats, Image
from semface_core.vision.packs import unit

CUES = 7
SHARPNESS = 0
"""The column that holds the log of fine detail relative to contrast."""
_SIDE = 96


def measure(crop: Image) -> Floats:
    """Detail in four octaves, brightness, contrast, and the share that is flat, as a covered part is."""
    import cv2

    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    level = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    brightness, contrast = level.mean() + 1, level.std() + 1
    # Rounding to 8 bits is itself fine detail, which would make a dark blurred face seem sharp.
    level = cv2.GaussianBlur(level, (3, 3), 0.8)
    detail, flat = [], 0.0
    for octave in range(4):
        edges = np.abs(cv2.Laplacian(level, cv2.CV_32F))
        margin = len(level) // 6
        detail.append(edges[margin:-margin, margin:-margin].mean() / contrast + 1e-3)
        if octave == 1:
            flat = float((cv2.blur(edges, (5, 5)) < 0.02 * contrast).mean())
        level = cv2.pyrDown(level)
    return np.array([*np.log([*detail, brightness, contrast]), flat], np.float32)


def pattern(crop: Image) -> Floats:
    """The directions of the crop's coarse edges, as a unit vector.

    It outlasts blur, changing light and a passing obstacle, so it shows that a shot goes on when the
    face itself is too poor to know. It says little about who the face is.
    """
    import cv2

    coarse = np.log(cv2.resize(crop, (16, 16), interpolation=cv2.INTER_AREA) + np.float32(8))
    edges = np.concatenate([np.diff(coarse, axis=0)[:, 1:], np.diff(coarse, axis=1)[1:]], axis=-1)
    edges /= np.sqrt((edges**2).sum(axis=-1, keepdims=True) + 1e-3)
    return unit(edges.ravel())
