"""How the cost of the `bayes` fit grows with faces and labels: python -m benchmarks.retraining_speed"""

import time
from dataclasses import asdict

import numpy as np

from semface_core import synthetic
from semface_core.attributes import COLUMN, FACIAL_KEYS
from semface_core.estimation import bayes
from semface_core.estimation.photos import Photos
from semface_core.ratings import simulate
from semface_core.vision.analysis import analyse_faces
from semface_core.vision.subject import find_subject

SIZES = ((40, 400), (400, 4_000), (400, 40_000), (4_000, 4_000), (4_000, 40_000))
"""Labelled faces, and labels per attribute."""
KEYS = FACIAL_KEYS[:5]


def main() -> None:
    rng = np.random.default_rng(0)
    drawn = synthetic.sample_faces(40, rng)
    faces = analyse_faces((face.image, find_subject(face.image)) for face in drawn)
    features = asdict(Photos.of([[face.features] for face in faces]))
    for count, labels in SIZES:
        blend = rng.dirichlet(np.full(len(drawn), 0.05), count)
        blended = {name: np.tensordot(blend, values, 1) for name, values in features.items()}
        subjects = [[{name: values[row] for name, values in blended.items()}] for row in range(count)]
        truth = blend @ [face.attributes for face in drawn] + rng.normal(0, 0.5, (count, len(COLUMN)))
        comparisons = {key: simulate.comparisons(truth[:, COLUMN[key]], labels, rng) for key in KEYS}
        times = []
        for _ in range(3):
            started = time.process_time()
            bayes.train(subjects, comparisons, rng)
            times.append((time.process_time() - started) / len(KEYS))
        print(f"| {count:,} | {labels:,} | {min(times):.3f} to {max(times):.3f} |", flush=True)


if __name__ == "__main__":
    main()
