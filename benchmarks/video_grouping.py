"""Counting people, beside the paper's greedy grouping: python -m benchmarks.video_grouping"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.lfw_sequences import (
    KINDS,
    Sequence,
    compose,
    errors,
    track_and_group,
    with_suggestions_answered,
)
from benchmarks.lfw_tracks import SEEDS, People, load, spread
from benchmarks.publishing import publish
from benchmarks.support import show
from semface_core.figures import Table
from semface_core.saan import masks
from semface_core.saan.aggregator import aggregator_for
from semface_core.vision.embedder import embedder_for
from semface_core.vision.packs import unit

THRESHOLDS = np.arange(0.89, 0.98, 0.0025)


def ours(sequence: Sequence) -> np.ndarray:
    return track_and_group(sequence, aggregator_for("base")).numbers


def ours_and_a_user(sequence: Sequence) -> np.ndarray:
    return with_suggestions_answered(sequence.people, track_and_group(sequence, aggregator_for("base")))


def greedy(threshold: float, sequence: Sequence) -> np.ndarray:
    mask = masks.threshold_mask(unit(sequence.features), threshold)
    return masks.greedy_components(mask, np.linalg.norm(sequence.features, axis=1))


def mean_errors(method: Callable[[Sequence], np.ndarray], sequences: list[Sequence]) -> np.ndarray:
    return np.mean([errors(each.people, method(each)) for each in sequences], axis=0)


def measure(kind: str, train: People, test: People, count: int) -> Iterator[list[str]]:
    embedder, rng = embedder_for("base"), np.random.default_rng(100)
    tuning = [compose(train, embedder, kind, rng) for _ in range(5 * count // 2)]
    by_threshold = np.array([mean_errors(partial(greedy, each), tuning) for each in THRESHOLDS])
    for_count = THRESHOLDS[by_threshold[:, 0].argmin()]
    as_careful = THRESHOLDS[np.abs(by_threshold[:, 1] - mean_errors(ours, tuning)[1]).argmin()]
    methods = {
        "Ours": ours,
        "Ours, once a faultless user has answered its suggestions": ours_and_a_user,
        f"Greedy, tuned for the count ({for_count:.4f})": partial(greedy, for_count),
        f"Greedy, tuned to merge as seldom ({as_careful:.4f})": partial(greedy, as_careful),
    }
    seeds = [
        [compose(test, embedder, kind, rng) for _ in range(count)]
        for rng in map(np.random.default_rng, SEEDS)
    ]
    for name, method in methods.items():
        results = np.array([mean_errors(method, sequences) for sequences in seeds])
        yield [name, *map(spread, results.T)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--returning", action="store_true", help="People come back up to twice.")
    parser.add_argument("--sequences", type=int, default=8, help="For each seed.")
    options = parser.parse_args()
    train, test = load(embedder_for("base"))
    header = ["Method", "Error in the count", "People wrongly merged", "People split"]
    if not options.returning:
        rows = ([kind, *row] for kind in KINDS[:2] for row in measure(kind, train, test, options.sequences))
        return show(["Sequences", *header], rows)
    table = Table(
        "Sequences of 2 to 64 people from lfw/test, four in ten of whom come back once or twice. Cells give "
        "percent, as the mean and range over five seeds.",
        header,
        list(measure(KINDS[2], train, test, options.sequences)),
        "The footage and the user are simulated. A person returns in another photo, often from another year, "
        "which is harder than returning to one camera.",
        f"python -m benchmarks.video_grouping --returning --sequences {options.sequences}",
    )
    return publish("video-returning", table)


if __name__ == "__main__":
    main()
