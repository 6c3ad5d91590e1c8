"""Cut aligned crops out of an image."""

import cv2
import numpy as np

from semface_core.types import Floats, Image
from semface_core.vision import geometry

BACKDROP = (128, 128, 128)


def warp(image: Image, matrix: Floats, width: int, height: int, *, sharp: bool = False) -> Image:
    """The image under a similarity transform, grey beyond its edges. `sharp` interpolates cubically."""
    # warpAffine samples without filtering, so a strong reduction is first done by averaging.
    step = int(1.2 / geometry.scale_of(matrix))
    if step > 1:
        corners = np.array([[0.0, 0], [width, 0], [0, height], [width, height]])
        seen = geometry.apply(geometry.invert(matrix), corners)
        start = np.maximum(seen.min(axis=0) - step, 0).astype(int)
        stop = np.minimum(seen.max(axis=0) + 2 * step, image.shape[1::-1]).astype(int)
        columns, rows = (stop - start) // step
        if min(columns, rows) > 0:
            part = image[start[1] : start[1] + rows * step, start[0] : start[0] + columns * step]
            image = cv2.resize(part, (columns, rows), interpolation=cv2.INTER_AREA)
            origin = geometry.apply(matrix, start + (step - 1) / 2)
            matrix = np.column_stack([matrix[:, :2] * step, origin])
    flags = cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
    return cv2.warpAffine(image, matrix, (width, height), flags=flags, borderValue=BACKDROP)
