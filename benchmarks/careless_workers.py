"""What careless workers cost, and how many are flagged: python -m benchmarks.careless_workers"""

from collections.abc import Callable

import numpy as np

from benchmarks.crowd_truths import PAPER_LABELS, References, accuracy, next_block, references, with_interval
from semface_core.ratings import bradley_terry, reliability, simulate
from semface_core.types import Comparisons, Floats

SEEDS, WORKERS, CARELESS = 10, 40, 0.3
GOLD_GAP = 2.0
"""In standard deviations: less than the drawn faces have, in case people see them less plainly."""
HABITS = {
    "Mixed": (simulate.RANDOM, simulate.ONE_SIDE, simulate.BACKWARDS),
    "Random": (simulate.RANDOM,),
    "One side": (simulate.ONE_SIDE,),
    "Backwards": (simulate.BACKWARDS,),
}
Outcome = tuple[dict[str, Comparisons], reliability.Assessment]


def imported(bench: References, crowd: simulate.Crowd, count: int, rng: np.random.Generator) -> Outcome:
    """Random pairs, and workers judged by agreement alone."""
    faces = len(bench.photos)
    labels = {
        key: crowd.label(truth / bench.noise[key], *simulate.random_pairs(faces, count, rng), rng)
        for key, truth in bench.truth.items()
    }
    return labels, reliability.assess(labels, faces, reliability.Checks.none(WORKERS))


def studied(bench: References, crowd: simulate.Crowd, count: int, rng: np.random.Generator) -> Outcome:
    """Half as many pairs, chosen without photos, in blocks that each hold a gold pair or a repeat."""
    faces, keys = len(bench.photos), list(bench.truth)
    labels = {key: simulate.comparisons(np.zeros(faces), 0, rng) for key in keys}
    checks = reliability.Checks(*np.zeros((5, WORKERS), int), np.ones(WORKERS, bool))
    weight, blocks = np.ones(WORKERS), count // 2 // 9 * len(keys)
    for block in range(blocks):
        key, (turn, worker) = keys[block % len(keys)], divmod(block, WORKERS)
        truth, who = bench.truth[key] / bench.noise[key], np.full(9, worker)
        left, right = next_block(reliability.weighted(labels[key], weight), faces, 9, rng)
        outcome = crowd.answer(truth[left] - truth[right], who, rng)
        labels[key] = simulate.joined(labels[key], Comparisons(left, right, outcome, who, np.ones(9)))
        if turn % 3 == 2:
            (said,) = crowd.answer(truth[right[:1]] - truth[left[:1]], who[:1], rng)
            checks.repeats[worker] += 1
            checks.repeats_same[worker] += said == -outcome[0]
        else:
            side = rng.choice([-1, 1], 1)
            (said,) = crowd.answer(side * GOLD_GAP / bench.noise[key], who[:1], rng)
            checks.gold[worker] += 1
            checks.gold_right[worker] += said == side[0]
        checks.on_left[worker] += said > 0
        if worker == WORKERS - 1 and turn % 2:
            weight = reliability.assess(labels, faces, checks).weight
    return labels, reliability.assess(labels, faces, checks)


def trial(
    bench: References, count: int, collect: Callable[..., Outcome], kinds: tuple[int, ...], seed: int
) -> list[float]:
    rng, faces = np.random.default_rng(seed), len(bench.photos)
    crowd = simulate.crowd(WORKERS, rng, careless=CARELESS, kinds=kinds)
    labels, found = collect(bench, crowd, count, rng)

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
        for collect, habit in [*((imported, habit) for habit in HABITS), (studied, "Mixed")]:
            trials = [trial(bench, count, collect, HABITS[habit], seed) for seed in range(SEEDS)]
            *scores, caught, wronged = np.transpose(trials)
            print(
                f"| {name}, {collect.__name__} | {habit} | {' | '.join(map(with_interval, scores))} "
                f"| {caught.sum():.0f} of {SEEDS * careless} "
                f"| {wronged.sum():.0f} of {SEEDS * (WORKERS - careless)} |"
            )


if __name__ == "__main__":
    main()
