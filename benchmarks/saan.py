"""SAAN beside simpler pooling, on people from lfw/test: python -m benchmarks.saan [NAME=FILE ...]

Each FILE is a further network from `semface train_saan --output FILE`.
"""

import itertools
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.lfw_tracks import SEEDS, Trial, load, spread, trial
from semface_core.saan import masks
from semface_core.saan.aggregator import Aggregator, aggregator_for, read_aggregator
from semface_core.saan.cues import SHARPNESS
from semface_core.saan.footage import Tracks
from semface_core.saan.measures import intra_class_distance, recognition
from semface_core.types import Floats
from semface_core.vision.embedder import embedder_for
from semface_core.vision.packs import unit

Pooling = Callable[[Floats, Floats], Floats]


def weighted(sharpness: float, agreement: float, features: Floats, cues: Floats) -> Floats:
    """Weights are sharpness to a power, times an exponential of each frame's likeness to the mean."""
    scores = sharpness * cues[:, SHARPNESS] + agreement * (unit(features) @ unit(features.mean(axis=0)))
    weights = np.exp(scores - scores.max())
    return weights @ features / weights.sum()


def by_network(aggregator: Aggregator, features: Floats, cues: Floats) -> Floats:
    return aggregator.pool(features, cues)[0]


def one_component(
    pooling: Pooling, strategy: str, threshold: float, features: Floats, cues: Floats
) -> Floats:
    mask = masks.threshold_mask(unit(features), threshold)
    frames = masks.select_component(masks.greedy_components(mask, np.linalg.norm(features, axis=1)), strategy)
    return pooling(features[frames], cues[frames])


def pooled(pooling: Pooling, tracks: Tracks) -> Floats:
    return np.array(list(map(pooling, tracks.features, tracks.cues)))


def tuned(candidates: list[partial], tuning: Trial) -> partial:
    gallery, tracks, _ = tuning
    return max(
        candidates, key=lambda each: recognition(unit(pooled(each, tracks)), tracks.people, unit(gallery)).tar
    )


def measure(pooling: Pooling, each: Trial, centre: Floats) -> list[float]:
    gallery, degraded, clean = each
    templates = pooled(pooling, degraded)
    poor = recognition(unit(templates), degraded.people, unit(gallery))
    good = recognition(unit(pooled(pooling, clean)), clean.people, unit(gallery))
    average, own = (unit(vectors - centre) for vectors in (degraded.features.mean(axis=1), templates))
    icpg = intra_class_distance(average[::2], average[1::2]) - intra_class_distance(own[::2], own[1::2])
    return [poor.tar, poor.auc, poor.rank_1, icpg, good.tar, good.rank_1]


def main() -> None:
    embedder, shipped = embedder_for("base"), aggregator_for("base")
    train, test = load(embedder)
    tuning = trial(train, embedder, np.random.default_rng(100))
    trials = [trial(test, embedder, np.random.default_rng(seed)) for seed in SEEDS]

    powers, agreements = np.arange(0.5, 5.1, 0.5), (0, 10, 20, 30, 40, 60, 80)
    sharp = tuned([partial(weighted, power, 0) for power in powers], tuning)
    both = tuned([partial(weighted, *each) for each in itertools.product(powers, agreements)], tuning)
    methods = {
        "Average": partial(weighted, 0, 0),
        f"By sharpness (power {sharp.args[0]:g})": sharp,
        "By sharpness and likeness to the mean ({:g}, {:g})".format(*both.args): both,
        "SAAN as shipped": partial(by_network, shipped),
    }
    for name, file in (argument.split("=", 1) for argument in sys.argv[1:]):
        methods[name] = partial(by_network, read_aggregator(Path(file)))
    last_name, last = list(methods.items())[-1]
    for strategy in ("highest_norm", "biggest"):
        best = tuned([partial(one_component, last, strategy, at) for at in (0.84, 0.87, 0.9, 0.93)], tuning)
        methods[f"{last_name}, {strategy.replace('_', ' ')} component (mask at {best.args[2]})"] = best

    centre = shipped.calibration.space.centre
    results = {name: np.array([measure(each, t, centre) for t in trials]) for name, each in methods.items()}
    print(f"{len(test)} people; percent, as the mean and range over {len(trials)} seeds\n")
    print("| Pooling | TAR | Gain over the average | AUC | Rank-1 | ICPG x 100 | Clean TAR | Clean rank-1 |")
    print("|---" * 8 + "|")
    for name, rows in results.items():
        tar, auc, *rest = rows.T
        cells = [
            spread(tar),
            spread(tar - results["Average"][:, 0]),
            spread(auc, digits=2),
            *map(spread, rest),
        ]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
