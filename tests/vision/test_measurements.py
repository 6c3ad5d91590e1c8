import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from semface_core.fitting import london
from semface_core.vision import outline
from semface_core.vision.measurements import MEASURED, measure
from semface_core.vision.outliner import template
from tests import needs


def posed(yaw, roll=0.0, scale=1.0):
    """The mean face's outline and mesh, turned."""
    mean = template()
    left = np.column_stack([mean.points, mean.anchors @ mean.mesh[:, 2]])
    turn = scale * Rotation.from_euler("yz", [yaw, roll], degrees=True).as_matrix()
    # A point's depth is read from the mesh, so it must be the mesh's here too.
    return (np.stack([left, outline.mirrored(left)]) @ turn.T)[..., :2], mean.mesh @ turn.T


@given(yaw=st.floats(-45, 45), roll=st.floats(-20, 20), scale=st.floats(0.5, 2))
def test_lengths_do_not_depend_on_turn_tilt_or_size(yaw, roll, scale):
    found = measure(*posed(yaw, roll, scale), template())
    assert found.lengths == pytest.approx(measure(*posed(0), template()).lengths, abs=0.02)
    assert np.abs(found.shape).max() < 0.01


@pytest.mark.parametrize("yaw", [-30, 30])
def test_the_near_side_is_the_one_closer_to_the_camera(yaw):
    points, mesh = posed(yaw)
    found = measure(points, mesh, template())
    assert found.near_side == mesh[[234, 454], 2].argmin()
    assert found.turn == pytest.approx(30, abs=0.1)


def test_the_lengths_of_the_published_landmarks_are_the_published_values():
    published = {row["subject"]: row for row in london.rows_of(needs.data("bench/london/truth.csv"))}
    for key, values in zip(MEASURED, london.published_lengths(needs.data()).T, strict=True):
        assert np.corrcoef(values, [float(published[each][key]) for each in london.sitters()])[0, 1] > 0.97, (
            key
        )
