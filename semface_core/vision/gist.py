"""GIST (Oliva and Torralba, 2001) of each facial region, as Almudhahka, Nixon and Hare (2017) use it."""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np
from scipy import fft

from semface_core.types import Floats, Image
from semface_core.vision import geometry
from semface_core.vision.geometry import Box

PUPIL_DISTANCE = 50
SCALES = 4
ORIENTATIONS = 8
GRID = 4
_PAD = 4


def describe_regions(portrait: Image, regions: Mapping[str, Box]) -> dict[str, Floats]:
    """512 features per region, at 50 px between the pupils."""
    step = geometry.PUPIL_DISTANCE // PUPIL_DISTANCE
    grey = cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)
    described = {}
    for name, (left, top, right, bottom) in regions.items():
        # The paper has no region for the whole head, which holds little fine detail.
        factor = 1 / (3 * step if name == "head" else step)
        part = cv2.resize(grey[top:bottom, left:right], None, None, factor, factor, cv2.INTER_AREA)
        described[name] = gist(part)
    return described


def gist(grey: Image) -> Floats:
    """The mean Gabor energy of an intensity-normalised image, by scale, orientation, row and column."""
    height, width = grey.shape
    pixels = grey.astype(np.float32)
    pixels = (pixels - pixels.mean()) / (pixels.std() + 1)
    rows, columns = (8 * -(-(side + 2 * _PAD) // 8) for side in grey.shape)
    padding = (_PAD, rows - height - _PAD, _PAD, columns - width - _PAD)
    spectrum = fft.fft2(cv2.copyMakeBorder(pixels, *padding, cv2.BORDER_REFLECT))
    features = []
    for step, down, across, filters in _bank(rows, columns):
        energy = np.abs(fft.ifft2(filters * spectrum[down[:, None], across], overwrite_x=True))
        features.append(_cells(height, rows, step) @ energy @ _cells(width, columns, step).T)
    return np.concatenate(features).ravel()


@cache
def _bank(rows: int, columns: int) -> list[tuple[int, Floats, Floats, Floats]]:
    """Per scale: a sampling step, the frequencies kept along each axis, and the eight filters over them.

    The coarser filters pass only low frequencies, so their output is computed on a coarser grid.
    """
    bank = []
    for scale, step in enumerate((1, 1, 2, 4)):
        down, across = (np.rint(fft.fftfreq(n // step) * (n // step)).astype(int) for n in (rows, columns))
        frequency = across / columns + 1j * down[:, None] / rows
        turn = np.exp(1j * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS)[:, None, None]
        radial = 3.5 * (np.abs(frequency) / (0.3 / 1.85**scale) - 1) ** 2
        filters = np.exp(-radial - 2 * np.pi * np.angle(frequency * turn) ** 2) / step**2
        # Values near zero would become denormal numbers, which are slow.
        bank.append((step, down, across, np.where(filters > 1e-6, filters, 0).astype(np.float32)))
    return bank


@cache
def _cells(length: int, padded: int, step: int) -> Floats:
    """The matrix that averages samples `step` apart into the grid's cells, leaving out the padding."""
    edges = np.arange(padded // step + 1) * step - step / 2 + 0.5
    bounds = _PAD + np.linspace(0, length, GRID + 1)[:, None]
    return (np.diff(edges.clip(bounds[:-1], bounds[1:])) * GRID / length).astype(np.float32)
