"""Mostly empty recorder footage, beside FFmpeg's bare decoding: python -m benchmarks.video_idle"""

import io
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import av
import cv2
import numpy as np

from benchmarks.publishing import publish
from benchmarks.video_clips import RATE, join
from semface_core.figures import Table
from semface_core.saan.aggregator import aggregator_for
from semface_core.types import Image
from semface_core.video.analysis import people_in
from semface_core.video.changes import Watch
from semface_core.video.opening import open_recording
from semface_core.video.preview import Preview
from semface_core.vision.embedder import embedder_for
from tests.needs import DATA

EMPTY_S, VISIT_S, LOOPS = 4, 4, 149
PHOTOS = sorted((DATA / "london/smiling_front").glob("*.jpg"))

Visitor = Callable[[Image, float], None]


def visitor(side: int, *, speed: float = 0, opacity: Callable[[float], float] = lambda time: 1) -> Visitor:
    """A London sitter's head, whose face is about half as wide as `side`."""
    photo = cv2.imread(str(PHOTOS[side % len(PHOTOS)]), cv2.IMREAD_COLOR_RGB)
    margin = len(photo) // 8
    head = cv2.resize(photo[margin:-margin, margin:-margin], (side, side), interpolation=cv2.INTER_AREA)

    def draw(scene: Image, time: float) -> None:
        left = 500 + round(speed * time)
        place = scene[250 : 250 + side, left : left + side]
        place[:] = cv2.addWeighted(head, opacity(time), place, 1 - opacity(time), 0)

    return draw


def record(path: Path, seconds: int, draw: Visitor = lambda scene, time: None, rate: int = RATE) -> Path:
    """A fixed 720p camera with sensor grain and a ticking clock."""
    rng = np.random.default_rng(0)
    room = cv2.resize(
        rng.integers(40, 200, (18, 32, 3), np.uint8), (1280, 720), interpolation=cv2.INTER_CUBIC
    )
    grain = rng.integers(0, 5, (800, 1280, 3), np.uint8)
    with av.open(str(path), "w") as output:
        options = {"preset": "veryfast", "b": "2M", "g": str(2 * rate), "bf": "0"}
        stream = output.add_stream("libx264", rate=rate, options=options, width=1280, height=720)
        for number in range(seconds * rate):
            scene, start = room.copy(), rng.integers(80)
            draw(scene, number / rate)
            scene = cv2.add(scene, grain[start : start + 720])
            cv2.putText(scene, f"2026-03-14 09:00:{number // rate:02}", (30, 50), 0, 1, (255, 255, 255), 2)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(scene)))
        output.mux(stream.encode(None))
    return path


def decode(path: Path) -> None:
    with av.open(str(path)) as container:
        for _frame in container.decode(video=0):
            pass


def analyse(path: Path, *, with_preview: bool = False) -> list[list[tuple[float, float]]]:
    with path.open("rb") as file, open_recording(file) as clip, Preview(clip, io.BytesIO()) as preview:
        each_frame = preview.add if with_preview else lambda frame: None
        return [
            p.appearances for p in people_in(clip, embedder_for("base"), aggregator_for("base"), each_frame)
        ]


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def hard_faces() -> Iterator[Visitor]:
    for side in (44, 80, 200):
        yield visitor(side)
        yield visitor(side, opacity=lambda time: min(time / 4, 1))
        yield visitor(side, opacity=lambda time: 0.2 * (time >= 2))
        yield visitor(side, opacity=lambda time: float(2.3 < time < 2.95))


def faces_missed(folder: Path) -> str:
    """Motionless, slowly appearing, faint and fleeting faces, beside a search of every window every time."""
    found = []
    for draw in hard_faces():
        path = record(folder / "hard.mp4", 5, draw, rate=5)
        with mock.patch.object(Watch, "is_due", return_value=True):
            by_every_window = analyse(path)
        if by_every_window:
            found.append(len(analyse(path)) >= len(by_every_window))
    return (
        f"Of {len(found)} hard faces that a search of every window finds, {found.count(False)} were missed."
    )


def main(folder: Path) -> None:
    missed = faces_missed(folder)
    print(missed, flush=True)
    empty = record(folder / "empty.mp4", EMPTY_S)
    visit = record(folder / "visit.mp4", VISIT_S, visitor(200, speed=100))
    clip = folder / "clip.mp4"
    join([(empty, EMPTY_S)] * 100 + [(visit, VISIT_S)] + [(empty, EMPTY_S)] * (LOOPS - 100), clip)
    analyse(visit)
    works = {
        "FFmpeg's bare decoding": lambda: decode(clip),
        "Finding its people and making the player's copy": lambda: print(analyse(clip, with_preview=True)),
    }
    seconds = {name: cpu_seconds(work) for name, work in works.items()}
    bare = next(iter(seconds.values()))
    table = Table(
        "Ten minutes of composed 720p H.264 from a fixed camera, with grain and a ticking clock, in which "
        "someone shows for four seconds. One run on a busy machine, with the models loaded.",
        ["Work", "CPU seconds", "Times the decoding"],
        [[name, f"{each:.1f}", f"{each / bare:.2f}"] for name, each in seconds.items()],
        f"{missed} Rain, leaves or traffic make more of the picture change, and cost more.",
        "python -m benchmarks.video_idle",
    )
    publish("video-idle", table)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
