"""The `enrol` command against its models alone and the last release: python -m benchmarks.enrolment_speed"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from uuid import uuid4

from benchmarks.publishing import CHECKOUT, publish
from semface_core.figures import Table

RELEASE = "f82670a"
FEW = 12
"""Enough references that no synthetic ones are made. Their time is taken out, and start-up with it."""


def bare_models(folder: Path) -> None:
    """Load each model and call it as often as enrolment does, on inputs that are already cut to size."""
    import numpy as np
    import torch

    from semface_core.vision import analysis, appearance, contours, features, gist, outline, runtime, subject
    from semface_core.vision.embedder import dlib_network
    from semface_core.vision.images import decode_image

    paths = sorted(folder.iterdir())
    image = decode_image(paths[0].read_bytes())
    face = features.cut_out(image, subject.find_subject(image))
    batch = [face.portrait] * analysis.BATCH
    heads = np.stack(list(map(appearance.head_of, batch)))
    chips = np.stack([face.chip] * 2 * analysis.BATCH)
    crop = face.portrait[150:342, 104:296] / np.float32(255)
    patches = np.stack([face.portrait[200:264, 100:164]] * 2 * len(outline.PATCHES))
    cuts = [np.zeros((contours._CROP, contours._CROP, 32), np.float32)] * 3

    def run_batch(_: int) -> None:
        torch.set_num_threads(1)
        for _portrait in batch:
            for model in [subject._detector._model] * 2 + [subject.landmarker._model] * 3:
                model(crop)
            for _side in range(2):
                features._contours._trunk(crop)
                features._contours._heads(*cuts)
            features._outliner.vote(patches)
            gist.describe_regions(face.portrait, face.regions)
        dlib_network().describe(chips)
        features._appearance.encode(heads)

    with ThreadPoolExecutor(runtime.usable_cores()) as pool:
        list(pool.map(run_batch, range(len(paths) // analysis.BATCH)))


def cpu_seconds(code: Path, home: Path, *arguments: object) -> float:
    before = os.times()
    environment = os.environ | {"SEMFACE_HOME": str(home), "PYTHONPATH": str(code)}
    subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=code, env=environment, check=True, capture_output=True
    )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def measure(scratch: Path, photos: list[Path], repeats: int) -> dict[str, list[float]]:
    """CPU milliseconds a photo, in each repeat."""
    release, folders = scratch / "release", [scratch / "few", scratch / "many"]
    subprocess.run(["git", "archive", RELEASE, "-o", scratch / "release.tar"], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(scratch / "release.tar", release)
    for folder, chosen in zip(folders, (photos[:FEW], photos), strict=True):
        folder.mkdir()
        for path in chosen:
            shutil.copy(path, folder)
    for code in (release, CHECKOUT):
        cpu_seconds(code, scratch / f"{code.name}-home", "manage.py", "pull_models")
        cpu_seconds(code, scratch / f"{code.name}-home", "manage.py", "migrate")

    def enrol(code: Path, folder: Path) -> float:
        arguments = "manage.py", "enrol", uuid4().hex, folder, "--role", "reference"
        return cpu_seconds(code, scratch / f"{code.name}-home", *arguments)

    runs = {
        f"`enrol` of {RELEASE}": partial(enrol, release),
        "`enrol`": partial(enrol, CHECKOUT),
        "Its models alone": partial(cpu_seconds, CHECKOUT, scratch, "-m", __spec__.name, "--bare"),
    }
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(repeats):
        for name, run in runs.items():
            few, many = map(run, folders)
            times[name].append(1000 * (many - few) / (len(photos) - FEW))
            print(f"{name}: {few:.1f} s for {FEW} photos, {many:.1f} s for {len(photos)}", flush=True)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=CHECKOUT.parent / "shared" / "data")
    parser.add_argument("--photos", type=int, default=96)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--bare", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        return bare_models(options.bare)
    photos = sorted((options.data / "omi").glob("*.jpg"))[: options.photos]
    with tempfile.TemporaryDirectory() as scratch:
        times = measure(Path(scratch), photos, options.repeats)
    released = next(iter(times.values()))
    ratios = {
        name: [new / old for new, old in zip(each, released, strict=True)] for name, each in times.items()
    }
    publish(
        "enrolment-cost",
        Table(
            f"CPU time for each further photo, as the range of {options.repeats} runs side by side.",
            ["What", "Milliseconds", "Ratio to the release"],
            [
                [
                    name,
                    f"{min(each):.0f} to {max(each):.0f}",
                    f"{min(ratios[name]):.2f} to {max(ratios[name]):.2f}",
                ]
                for name, each in times.items()
            ],
            "Start-up is left out. A processor that multiplies in bfloat16 is several times faster.",
            f"python -m benchmarks.enrolment_speed --photos {options.photos} --repeats {options.repeats}",
        ),
    )


if __name__ == "__main__":
    main()
