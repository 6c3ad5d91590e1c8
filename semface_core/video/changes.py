"""Notice where a picture has changed, so that an empty scene is not searched again and again."""

import cv2

from semface_core.types import Image
from semface_core.video.frames import GLANCE_CELL
from semface_core.vision.detector import SMALLEST_SHARE, Window

NOTICED_LEVELS = 6
"""Of 255, in the mean of a glance's cell. Grain and compression seldom reach it."""
SHARE_OF_A_FACE = 1 / 6
_SECOND_LOOKS = {4**power for power in range(1, 9)}
"""A face at the edge of what the detector finds is found in some frames only, so it gets more chances."""


def changed_pixels(before: Image, after: Image) -> int:
    """Between two glances, in pixels of the whole frame."""
    noticed = cv2.threshold(cv2.absdiff(before, after), NOTICED_LEVELS - 1, 1, cv2.THRESH_BINARY)[1]
    return cv2.countNonZero(noticed) * GLANCE_CELL**2


class Watch:
    """Remembers what each of the detector's windows showed when it was last searched.

    Change is measured from then, so a face that arrives very slowly is noticed too.
    """

    def __init__(self) -> None:
        self._searched: dict[Window, Image] = {}
        self._unchanged: dict[Window, int] = {}

    def is_due(self, glance: Image, window: Window) -> bool:
        left, top, side = (round(each / GLANCE_CELL) for each in window)
        view = glance[max(top, 0) : top + side, max(left, 0) : left + side]
        before, enough = self._searched.get(window), SHARE_OF_A_FACE * (window[2] * SMALLEST_SHARE) ** 2
        changed = before is None or changed_pixels(before, view) >= enough
        self._unchanged[window] = 0 if changed else self._unchanged[window] + 1
        if changed:
            self._searched[window] = view.copy()
        return changed or self._unchanged[window] in _SECOND_LOOKS
