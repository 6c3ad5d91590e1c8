"""Compose 720p footage in which two or three of six people are always in view."""

from pathlib import Path

import av
import cv2
import numpy as np

from tests.needs import DATA

PEOPLE, RATE, SCENE_S = 6, 25, 4
SCENES = [(0, 1), (2, 3, 4), (5, 0, 1)]
LOOP_S = SCENE_S * len(SCENES)
_OPTIONS = {
    "libx264": {"preset": "veryfast", "b": "3M"},
    "libx265": {"preset": "ultrafast", "b": "2M", "x265-params": "log-level=none"},
}


def compose(path: Path, codec: str) -> None:
    """Photos of London sitters drift and change size over a panning, grainy background."""
    rng = np.random.default_rng(0)
    photos = sorted((DATA / "london" / "smiling_front").glob("*.jpg"))[:: 102 // PEOPLE]
    photos = [cv2.imread(str(photo), cv2.IMREAD_COLOR_RGB) for photo in photos]
    scenery = cv2.resize(
        rng.integers(40, 200, (24, 56, 3), np.uint8), (1700, 720), interpolation=cv2.INTER_CUBIC
    )
    grain = rng.integers(0, 7, (800, 1280, 3), np.uint8)
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, rate=RATE, options=_OPTIONS[codec])
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for number in range(LOOP_S * RATE):
            image = scenery[:, number : number + 1280].copy()
            for place, person in enumerate(SCENES[number // (SCENE_S * RATE)]):
                phase = number / RATE + 2 * place
                side = round(310 + 40 * np.sin(phase / 2))
                top, left = round(180 + 120 * np.sin(phase)), round(40 + 410 * place + 30 * np.cos(phase))
                image[top : top + side, left : left + side] = cv2.resize(photos[person], (side, side))
            start = rng.integers(80)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.add(image, grain[start : start + 720]))))
        output.mux(stream.encode(None))


def join(parts: list[tuple[Path, int]], path: Path) -> None:
    """Clips that were encoded alike, each with its length in seconds, one after the other."""
    with av.open(str(path), "w") as output:
        elapsed = 0
        for source, seconds in parts:
            with av.open(str(source)) as part:
                if not elapsed:
                    stream = output.add_stream_from_template(part.streams.video[0])
                for packet in part.demux(video=0):
                    if packet.size:
                        shift = round(elapsed / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)
            elapsed += seconds
