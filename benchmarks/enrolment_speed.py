"""The `enrol` command against its models alone, on all cores: python -m benchmarks.enrolment_speed"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.accuracy import ROOT
from benchmarks.support import semface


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


def clocks() -> dict[str, float]:
    times = os.times()
    return {"wall": time.perf_counter(), "CPU": times.children_user + times.children_system}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--photos", type=int, default=248)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--bare", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        return bare_models(options.bare)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")
        folder.mkdir()
        for path in sorted((options.data / "omi").glob("*.jpg"))[: options.photos]:
            shutil.copy(path, folder)
        os.environ["SEMFACE_HOME"] = str(Path(scratch, "home"))
        semface("migrate")
        for repeat in range(options.repeats):
            started = clocks()
            command = [sys.executable, "-m", __spec__.name, "--bare", folder]
            subprocess.run(command, check=True, capture_output=True)
            between = clocks()
            semface("enrol", f"gallery-{repeat}", folder, "--role", "reference")
            for clock, end in clocks().items():
                bare, whole = between[clock] - started[clock], end - between[clock]
                print(
                    f"{clock}: models {bare:.1f} s, enrol {whole:.1f} s, ratio {whole / bare:.2f}", flush=True
                )


if __name__ == "__main__":
    main()
