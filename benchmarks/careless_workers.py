"""What careless workers cost, and how many are flagged: python -m benchmarks.careless_workers

Workers are judged by agreement alone, as those of an imported file are. A study adds gold pairs and repeats.
"""

import numpy as np

from benchmarks.crowd_truths import PAPER_LABELS, References, accuracy, references, with_interval
from semface_core.ratings import bradley_terry, reliability, simulate
from semface_core.types import Floats

SEEDS, WORKERS, CARELESS = 10, 40, 0.3
HABITS = {
    "Mixed": (simulate.RANDOM, simulate.ONE_SIDE, simulate.BACKWARDS),
    "Random": (simulate.RANDOM,),
    "One side": (simulate.ONE_SIDE,),
    "Backwards": (simulate.BACKWARDS,),
}


def trial(bench: References, count: int, kinds: tuple[int, ...], seed: int) -> list[float]:
    rng, faces = np.random.default_rng(seed), len(bench.photos)
    crowd = simulate.crowd(WORKERS, rng, careless=CARELESS, kinds=kinds)
    labels = {
        key: crowd.label(truth / bench.noise[key], *simulate.random_pairs(faces, count, rng), rng)
        for key, truth in bench.truth.items()
    }
    found = reliability.assess(labels, faces, reliability.Checks.none(WORKERS))

    def reached(weight: Floats) -> float:
        fits = {key: bradley_terry.fit(reliability.weighted(labels[key], weight), faces) for key in labels}
        return np.mean([accuracy(bench.truth[key], fit.mean) for key, fit in fits.items()])

    honest, flagged = crowd.kind == simulate.HONEST, found.habit > 0
    best = reached(1.0 * honest)
    falls = best - reached(np.ones(WORKERS)), best - reached(found.weight)
    return [best, *falls, flagged[~honest].sum(), flagged[honest].sum()]


def main() -> None:
    careless = round(CARELESS * WORKERS)
    print("| Faces | Careless workers | Honest labels alone | Fall, unweighted | Fall, weighted |", end="")
    print(" Careless flagged | Honest flagged |\n|---|---|---|---|---|---|---|")
    for name, count in PAPER_LABELS.items():
        bench = references(name)
        for habit, kinds in HABITS.items():
            *scores, caught, wronged = np.transpose([trial(bench, count, kinds, s) for s in range(SEEDS)])
            print(
                f"| {name} | {habit} | {' | '.join(map(with_interval, scores))} "
                f"| {caught.sum():.0f} of {SEEDS * careless} "
                f"| {wronged.sum():.0f} of {SEEDS * (WORKERS - careless)} |"
            )


if __name__ == "__main__":
    main()
