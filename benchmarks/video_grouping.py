"""Counting people, beside the paper's greedy grouping: python -m benchmarks.video_grouping"""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.lfw_sequences import KINDS, Sequence, compose, errors, track_and_group
from benchmarks.lfw_tracks import SEEDS, load, spread
from semface_core.saan import masks
from semface_core.saan.aggregator import aggregator_for
from semface_core.vision.embedder import embedder_for
from semface_core.vision.packs import unit

SEQUENCES_PER_SEED, TUNING_SEQUENCES = 8, 20
THRESHOLDS = np.arange(0.89, 0.98, 0.0025)


def greedy(threshold: float, sequence: Sequence) -> np.ndarray:
    mask = masks.threshold_mask(unit(sequence.features), threshold)
    return masks.greedy_components(mask, np.linalg.norm(sequence.features, axis=1))


def mean_errors(method: Callable[[Sequence], np.ndarray], sequences: list[Sequence]) -> np.ndarray:
    return np.mean([errors(each.people, method(each)) for each in sequences], axis=0)


def main() -> None:
    embedder = embedder_for("base")
    ours = partial(track_and_group, aggregator=aggregator_for("base"))
    train, test = load(embedder)
    print(
        "| Sequences | Method | Error in the count | People wrongly merged | People split |\n"
        + "|---" * 5
        + "|"
    )
    for kind in KINDS:
        rng = np.random.default_rng(100)
        tuning = [compose(train, embedder, kind, rng) for _ in range(TUNING_SEQUENCES)]
        by_threshold = np.array([mean_errors(partial(greedy, each), tuning) for each in THRESHOLDS])
        for_count = THRESHOLDS[by_threshold[:, 0].argmin()]
        as_careful = THRESHOLDS[np.abs(by_threshold[:, 1] - mean_errors(ours, tuning)[1]).argmin()]
        methods = {
            "Ours": ours,
            f"Greedy, tuned for the count ({for_count:.4f})": partial(greedy, for_count),
            f"Greedy, tuned to merge as seldom ({as_careful:.4f})": partial(greedy, as_careful),
        }
        seeds = [
            [compose(test, embedder, kind, rng) for _ in range(SEQUENCES_PER_SEED)]
            for rng in map(np.random.default_rng, SEEDS)
        ]
        for name, method in methods.items():
            results = np.array([mean_errors(method, sequences) for sequences in seeds])
            print(f"| {kind.capitalize()} | {name} | {' | '.join(map(spread, results.T))} |", flush=True)


if __name__ == "__main__":
    main()
