"""Small videos written for the tests."""

import io
from fractions import Fraction

import av
import numpy as np


def encode(images, format="mp4", codec="libx264", rate=10, times=None, options=None, prepare=None):
    file = io.BytesIO()
    with av.open(file, "w", format=format, options=options or {}) as output:
        quick = {"libx265": {"preset": "ultrafast", "x265-params": "log-level=none"}}
        stream = output.add_stream(codec, rate=rate, options=quick.get(codec, {}))
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts = number if times is None else round(times[number] * 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


def counting(count, height=48, width=64):
    """Noisy frames whose brightness tells their number."""
    noise = np.random.default_rng(0).integers(0, 20, (count, height, width, 3))
    return list((noise + np.linspace(20, 220, count)[:, None, None, None]).astype(np.uint8))
