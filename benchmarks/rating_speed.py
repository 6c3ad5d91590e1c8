"""Time the rating fits beside evalica's, on simulated labels: python -m benchmarks.rating_speed"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import evalica
import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from semface_core.ratings import bradley_terry, elo, simulate

FACES, LABELS = 4038, 200_000
EQUAL_ACCURACY = 0.001
"""evalica is also stopped at the first iteration that comes this close to our correlation with truth."""


def timed(name: str, call: Callable[[], Any], truth: np.ndarray, ours: float | None = None) -> float:
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        ratings = call()
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds)
    print(
        f"| {name} | {median * 1000:,.0f} ({min(seconds) * 1000:,.0f} to {max(seconds) * 1000:,.0f}) "
        f"| {spearmanr(truth, ratings).statistic:.4f} | {median / (ours or median):.1f} |"
    )
    return median


def main() -> None:
    rng = np.random.default_rng(0)
    truth = rng.standard_normal(FACES)
    labels = simulate.comparisons(truth, LABELS, rng, noise=1.5)
    # One face that never wins makes evalica rate all faces alike, which would be no fair race.
    assert len(np.unique(bradley_terry.decided(labels)[0])) == FACES
    winners = [evalica.Winner.X if outcome > 0 else evalica.Winner.Y for outcome in labels.outcome]
    given = labels.left.tolist(), labels.right.tolist(), winners, pd.Index(range(FACES))

    def theirs(method: Callable[..., Any], **options: Any) -> np.ndarray:
        return method(*given, **options).scores.sort_index().to_numpy()

    print("| Fit | Milliseconds, median (range) | Spearman with truth | Times ours |\n|---|---|---|---|")
    ours = timed("Our Bradley-Terry", lambda: bradley_terry.fit(labels, FACES).mean, truth)
    enough = spearmanr(truth, bradley_terry.fit(labels, FACES).mean).statistic - EQUAL_ACCURACY
    their_fit = partial(theirs, evalica.bradley_terry)
    timed("evalica's, with its defaults", their_fit, truth, ours)
    fewest = next((n for n in range(1, 30) if spearmanr(truth, their_fit(limit=n)).statistic >= enough), 100)
    timed(f"evalica's, stopped after {fewest} iterations", partial(their_fit, limit=fewest), truth, ours)

    larger_truth = rng.standard_normal(10 * FACES)
    larger = simulate.comparisons(larger_truth, 10 * LABELS, rng, noise=1.5)
    name = "Ours, with ten times the faces and labels"
    timed(name, lambda: bradley_terry.fit(larger, 10 * FACES).mean, larger_truth, ours)

    their_elo = partial(theirs, evalica.elo, initial=elo.START, k=elo.K)
    ours = timed("Our Elo", lambda: elo.ratings(labels, FACES), truth)
    timed("evalica's Elo", their_elo, truth, ours)
    print(f"\nLargest difference in Elo points: {np.abs(their_elo() - elo.ratings(labels, FACES)).max():.1e}")


if __name__ == "__main__":
    main()
