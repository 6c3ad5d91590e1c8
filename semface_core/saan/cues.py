"""What the pixels of an aligned face say about its quality."""

import numpy as np

from semface_core.types import Floats, Image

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
