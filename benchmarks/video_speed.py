"""Time the analysis of video.

python -m benchmarks.video_speed peer PYTHON    beside `face_recognition`, installed for that Python
python -m benchmarks.video_speed long CODEC     five minutes of 720p, as an upload; libx264 or libx265
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import video_clips
from tests.needs import DATA


def beside_peer(python: str, folder: Path) -> None:
    """Both have their models loaded, and take turns on each clip."""
    from semface_core.saan.aggregator import aggregator_for
    from semface_core.video.analysis import people_in
    from semface_core.video.opening import open_recording
    from semface_core.vision.embedder import embedder_for

    def ours(path: Path) -> tuple[int, float, float]:
        began, used = time.perf_counter(), time.process_time()
        with path.open("rb") as file, open_recording(file) as clip:
            people = people_in(clip, embedder_for("base"), aggregator_for("base"))
        return len(people), time.perf_counter() - began, time.process_time() - used

    def show(name: str, people: str, own: np.ndarray, its: np.ndarray) -> None:
        clock, cpu = its / own
        print(f"| {name} | {people} | {own[1]:.2f} | {its[1]:.2f} | {cpu:.1f} | {clock:.1f} |", flush=True)

    video_clips.compose(folder / "composed_720p.mp4", "libx264")
    clips = [
        *sorted((DATA / "video").iterdir()),
        *sorted((DATA / "inputs/video").iterdir()),
        *folder.iterdir(),
    ]
    ours(clips[-2])
    script = Path(__file__).with_name("video_peer.py")
    totals = np.zeros((2, 2))
    print("| Clip | People, ours / its | Our CPU s | Its CPU s | Ratio | By the clock |\n" + "|---" * 6 + "|")
    with subprocess.Popen(
        [python, "-I", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        for clip in clips:
            print(clip, file=peer.stdin, flush=True)
            its_people, *its = json.loads(peer.stdout.readline())
            people, *own = ours(clip)
            totals += own, its
            show(clip.name, f"{people} / {its_people}", np.array(own), np.array(its))
    show("All", "", *totals)


def long_upload(codec: str, folder: Path) -> None:
    """From the stored upload to the finished result, with its pictures and the player's copy."""
    os.environ.update(SEMFACE_HOME=str(folder / "home"), DJANGO_SETTINGS_MODULE="semface_site.settings")
    import django

    django.setup()
    from django.core.files import File
    from django.core.management import call_command

    from aggregation.videos import add_video
    from foundation.jobs.queue import finishing_jobs
    from records.accounts.models import Role, User

    call_command("migrate", verbosity=0)
    user = User.objects.create(username="benchmark", role=Role.INVESTIGATOR)
    video_clips.compose(folder / "loop.mp4", codec)
    print("| Footage, s | People | CPU s | Seconds by the clock | Peak memory, MB |\n" + "|---" * 5 + "|")
    for loops in (2, 25):
        video_clips.join([(folder / "loop.mp4", video_clips.LOOP_S)] * loops, folder / "clip.mp4")
        began, used = time.perf_counter(), time.process_time()
        with finishing_jobs(), (folder / "clip.mp4").open("rb") as file:
            video = add_video(File(file, "clip.mp4"), by=user)
        took, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        length, cpu = loops * video_clips.LOOP_S, time.process_time() - used
        print(f"| {length} | {video.people.count()} | {cpu:.1f} | {took:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("peer", "long"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        (beside_peer if sys.argv[1] == "peer" else long_upload)(sys.argv[2], Path(scratch))
