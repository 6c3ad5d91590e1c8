"""Clips of the synthetic faces that the test galleries hold."""

from functools import cache

import cv2
import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

from aggregation import videos
from semface_core import synthetic
from tests import support
from tests.video.clips import encode

KNOWN = "person-02"


def scene(*faces):
    """Each face is (image, left, height)."""
    canvas = np.full((270, 480, 3), 190, np.uint8)
    for image, left, height in faces:
        small = cv2.resize(image, (height * 4 // 5, height), interpolation=cv2.INTER_AREA)
        canvas[10 : 10 + height, left : left + small.shape[1]] = small
    return canvas


@cache
def clip():
    """Person 1 is KNOWN and returns. Person 2 is tiny, beside them. Person 3 is in no gallery."""
    known = support.faces()[support.REFERENCES + 2].image
    tiny, stranger = (face.image for face in synthetic.sample_faces(2, np.random.default_rng(99)))
    frames = [scene((known, 20 + 3 * step, 240), (tiny, 380, 50)) for step in range(5)]
    frames += [scene((stranger, 30, 240))] * 3 + [scene((known, 30, 230))] * 2
    return encode(frames, rate=5)


def upload(data=None, name="doorway.mp4"):
    return SimpleUploadedFile(name, clip() if data is None else data)


def still(image, name="still.jpg"):
    return upload(cv2.imencode(".jpg", image[..., ::-1])[1].tobytes(), name)


def analysed_video(user, **details):
    video = videos.add_video(upload(), by=user, **details)
    support.run_jobs()
    video.refresh_from_db()
    return video
