"""Count the people in clips with `face_recognition`. video_speed.py runs this in the peer's Python."""

import json
import math
import sys
import time

import av
import dlib
import face_recognition
import numpy as np

SAMPLES_PER_SECOND = 5
TOLERANCE = 0.6
"""The package's own, for one person."""


def count_people(path: str) -> int:
    encodings, last_slot = [], -1
    with av.open(path) as container:
        start = None
        for frame in container.decode(video=0):
            start = frame.time if start is None else start
            slot = math.floor((frame.time - start) * SAMPLES_PER_SECOND + 1e-3)
            if slot > last_slot:
                last_slot = slot
                image = np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90))
                encodings += face_recognition.face_encodings(image, face_recognition.face_locations(image))
    return len(set(dlib.chinese_whispers_clustering(list(map(dlib.vector, encodings)), TOLERANCE)))


if __name__ == "__main__":
    assert dlib.DLIB_USE_BLAS
    face_recognition.face_encodings(np.zeros((150, 150, 3), np.uint8), [(0, 149, 149, 0)])
    for line in sys.stdin:
        began, used = time.perf_counter(), time.process_time()
        people = count_people(line.rstrip("\n"))
        print(json.dumps([people, time.perf_counter() - began, time.process_time() - used]), flush=True)
