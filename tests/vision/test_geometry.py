import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semface_core.vision import geometry, gist
from semface_core.vision.detector import SMALLEST_SHARE, windows
from semface_core.vision.warping import warp

angles = st.floats(-3, 3)


@given(angle=angles, scale=st.floats(0.05, 20), shift=st.floats(-500, 500))
def test_a_similarity_is_recovered_from_the_points_it_moved(angle, scale, shift):
    points = np.random.default_rng(0).normal(0, 50, (5, 2))
    matrix = geometry.frame(np.array([3.0, shift]), angle, scale, (shift, 7))
    moved = geometry.apply(matrix, points)
    assert geometry.fit_similarity(points, moved) == pytest.approx(matrix, abs=1e-6)
    assert geometry.apply(geometry.invert(matrix), moved) == pytest.approx(points, abs=1e-6)


@given(angle=angles, scale=st.floats(0.08, 1.5))
def test_a_crop_puts_a_spot_where_its_transform_says(angle, scale):
    image = np.zeros((500, 600, 3), np.uint8)
    cv2.circle(image, (310, 240), round(6 / scale), (255, 255, 255), -1)
    crop = warp(image, geometry.frame(np.array([310.0, 240]), angle, scale, (11, 12)), 24, 24)
    moments = cv2.moments(crop[..., 0])
    assert (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]) == pytest.approx(
        (11, 12), abs=0.15
    )


@given(st.integers(200, 4000), st.integers(200, 4000), st.integers(20, 60), st.floats(0, 1), st.floats(0, 1))
def test_some_tile_shows_the_smallest_face_whole_and_large_enough(width, height, size, across, down):
    x, y = across * (width - size), down * (height - size)
    assert any(
        left <= x + 1e-6 and top <= y + 1e-6 and max(x - left, y - top) + size <= side + 1e-6
        for left, top, side in windows(width, height, size)
        if side * SMALLEST_SHARE <= size
    )


@pytest.mark.parametrize("scale", range(gist.SCALES))
def test_gist_finds_the_scale_direction_and_place_of_stripes(scale):
    image = np.full((128, 128), 128.0)
    image[:64] += 100 * np.sin(2 * np.pi * 0.3 / 1.85**scale * np.arange(128))
    energy = gist.gist(image.astype(np.uint8)).reshape(gist.SCALES, gist.ORIENTATIONS, gist.GRID, gist.GRID)
    assert np.unravel_index(energy.sum(axis=(2, 3)).argmax(), (4, 8)) == (scale, 0)
    assert energy[scale, 0, 0].min() > 5 * energy[scale, 0, 3].max()
