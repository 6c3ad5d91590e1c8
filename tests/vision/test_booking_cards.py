import cv2
import numpy as np
import pytest

from semface_core.errors import RefusedInputError
from semface_core.vision.images import decode_image
from semface_core.vision.subject import find_subject
from tests import needs


def picture(path):
    return decode_image(needs.data(path).read_bytes())


@pytest.mark.parametrize("card", ["front_and_profile.jpg", "front_and_turned.jpg"])
def test_a_card_with_two_views_gives_the_front_one_on_either_side(card):
    image = picture(f"field/one_person/{card}")
    assert find_subject(image).box[2] < image.shape[1] / 2
    assert find_subject(np.ascontiguousarray(image[:, ::-1])).box[0] > image.shape[1] / 2


def test_someone_else_half_turned_is_a_second_face():
    views = [picture("london/neutral_front/l001.jpg"), picture("london/neutral_left_3quarter/l004.jpg")]
    with pytest.raises(RefusedInputError, match="two faces"):
        find_subject(np.hstack([cv2.resize(view, (450, 450))[:, 50:400] for view in views]))
