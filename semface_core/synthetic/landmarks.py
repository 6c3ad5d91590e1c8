"""Parts of the London Set's 189-point template, and what each attribute measures on it."""

import csv
from pathlib import Path

import numpy as np

from semface_core.types import Floats

PUPILS = [0, 1]
LEFT_BROW = [71, 72, 73, 74, 75, 76, 84, 83]
RIGHT_BROW = [82, 81, 80, 79, 78, 77, 85, 86]
LIPS = [87, 88, 89, 90, 91, 92, 93, 108, 107, 106, 105, 104]
EYES = ([18, 19, 20, 21, 22, 30, 29, 28], [23, 24, 25, 26, 27, 33, 32, 31])
FEATURES = (LEFT_BROW, RIGHT_BROW, *EYES, LIPS)
CHEEKS = ([44, 45, 158, 165], [49, 48, 161, 168])
LEFT_EAR = [109, 115, 116, 117, 118, 119, 111]
JAW = [109, 185, 110, 186, 111, 125, 126, 127, 128, 129, 130, 131, 132, 133, 114, 188, 113, 187, 112]
HAIRLINE = list(range(134, 145))
CRANIUM = [*HAIRLINE, *range(148, 155)]

# Left out of warps: points hidden under the lids or doubled on the lips fold the picture, and those beside
# the head mark nothing.
_UNUSED = {2, 3, 5, 6, 7, 9, 10, 11, 13, 14, 15, 17, *range(99, 104), 146, 147, 155, 156}
ANCHORS = [point for point in range(189) if point not in _UNUSED]

X, Y = 0, 1
_Span = tuple[int, list[int], list[int]]
# Each measurement is a sum of spans along one axis, from the mean of some points to the mean of others.
MEASUREMENTS: dict[str, list[_Span]] = {
    "chin_height": [(Y, [106], [129])],
    "eyebrow_length": [(X, [71, 77, 78, 71], [75, 76, 82, 82])],
    "eyebrow_shape": [(Y, [73, 74, 79, 80, 83, 84, 85, 86], [71, 76, 77, 82])],
    "eyebrow_thickness": [(Y, [73, 74, 75, 78, 79, 80], [83, 84, 76, 77, 85, 86])],
    "eye_to_eyebrow_distance": [(Y, [84, 85], [20, 25])],
    "eye_size": [(Y, [19, 20, 21, 24, 25, 26], [28, 29, 30, 31, 32, 33]), (X, [18, 23], [22, 27])],
    "face_height": [(Y, [139], [129])],
    "face_width": [(X, [109, 110, 111], [112, 113, 114])],
    "inter_eyebrow_distance": [(X, [75, 76], [77, 78])],
    "inter_pupil_distance": [(X, [0], [1])],
    "lip_thickness": [(Y, [89, 90, 91], [105, 106, 107])],
    "mouth_width": [(X, [87], [93])],
    "nose_length": [(Y, [50, 56], [55])],
    "nose_septum": [(Y, [65, 70, 179, 182], [55])],
    "nose_mouth_distance": [(Y, [55], [90])],
    "nose_width": [(X, [62, 63], [67, 68])],
}


def read(london: Path, subjects: list[str]) -> Floats:
    """Subject x point x 2, as published with the photos."""
    points = {subject: np.zeros((189, 2)) for subject in subjects}
    with (london / "landmarks.csv").open() as file:
        for row in csv.DictReader(file):
            if row["subject"] in points:
                points[row["subject"]][int(row["point"])] = float(row["x"]), float(row["y"])
    return np.array(list(points.values()))
