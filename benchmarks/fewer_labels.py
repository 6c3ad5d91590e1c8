"""Accuracy against the number of labels, for chosen and random pairs: python -m benchmarks.fewer_labels"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.crowd_truths import (
    PAPER_LABELS,
    Prior,
    References,
    accuracy,
    next_block,
    references,
    with_interval,
)
from semface_core.attributes import COLUMN
from semface_core.estimation import bayes
from semface_core.ratings import bradley_terry, elo, simulate
from semface_core.types import Comparisons, SubjectFeatures
from semface_core.vision.analysis import analyse_photos

SEEDS, WORKERS, BLOCK = 5, 40, 9
SHARES = (0.125, 0.25, 0.5)
"""Of the paper's labels. A study retrains every few minutes; here, at each of these."""

Labels = dict[str, Comparisons]
Fitter = Callable[[Labels], dict[str, Prior]]


def from_labels(faces: int, labels: Labels) -> dict[str, Prior]:
    priors = {}
    for key, given in labels.items():
        fit = bradley_terry.fit(given, faces, slope=bradley_terry.estimate_slope(given, faces))
        priors[key] = Prior(fit.mean, fit.sd, len(given), fit.slope)
    return priors


def with_photos(features: list[SubjectFeatures], labels: Labels) -> dict[str, Prior]:
    given = {key: each for key, each in labels.items() if len(each)}
    found = bayes.train(features, given, np.random.default_rng(0)).signatures
    slopes = {key: bradley_terry.estimate_slope(each, len(features)) for key, each in labels.items()}
    return {
        key: Prior(found.mean[:, COLUMN[key]], found.sd[:, COLUMN[key]], len(labels[key]), slopes[key])
        for key in labels
    }


def trial(
    bench: References, count: int, fitters: dict[str, Fitter], seed: int
) -> Iterator[tuple[str, float, float]]:
    rng, faces = np.random.default_rng(seed), len(bench.photos)
    crowd = simulate.crowd(WORKERS, rng)
    seen = {key: truth / bench.noise[key] for key, truth in bench.truth.items()}
    drawn = {key: crowd.label(seen[key], *simulate.random_pairs(faces, count, rng), rng) for key in seen}

    def first(share: float) -> Labels:
        return {key: labels.select(np.arange(int(share * count))) for key, labels in drawn.items()}

    def score(fitted: dict[str, Prior]) -> float:
        return np.mean([accuracy(bench.truth[key], each.mean) for key, each in fitted.items()])

    for share in (*SHARES, 1):
        yield (
            "Random pairs, Elo",
            share,
            score({key: Prior(elo.ratings(each, faces)) for key, each in first(share).items()}),
        )
    for name, fitter in fitters.items():
        asked = first(0)
        priors = fitter(asked)
        if name == "with photos":
            yield "Photos alone", 0, score(priors)
        for share in SHARES:
            yield f"Random pairs, {name}", share, score(fitter(first(share)))
            for key in asked:
                while missing := int(share * count) - len(asked[key]):
                    pairs = next_block(asked[key], faces, min(BLOCK, missing), rng, priors[key])
                    asked[key] = simulate.joined(asked[key], crowd.label(seen[key], *pairs, rng))
            priors = fitter(asked)
            yield f"Chosen pairs, {name}", share, score(priors)


def main() -> None:
    for name, count in PAPER_LABELS.items():
        bench = references(name)
        features = [[face.features] for face in analyse_photos(path.read_bytes() for path in bench.photos)]
        fitters = {
            "labels alone": partial(from_labels, len(features)),
            "with photos": partial(with_photos, features),
        }
        scores: dict[str, dict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
        for seed in range(SEEDS):
            for way, share, score in trial(bench, count, fitters, seed):
                scores[way][share].append(score)
        paper = scores["Random pairs, Elo"].pop(1)
        print(f"\n{name}: Elo on all {count:,} random pairs gives {with_interval(paper)}.")
        print(f"Photos alone give {scores.pop('Photos alone')[0][0]:.3f}.")
        print(f"Noise is {min(bench.noise.values()):.2f} to {max(bench.noise.values()):.2f}.\n")
        print(
            "| Way |",
            " | ".join(f"{int(share * count):,} labels" for share in SHARES),
            "|\n|---|---|---|---|",
        )
        for way, by_share in scores.items():
            print(f"| {way} |", " | ".join(with_interval(by_share[share]) for share in SHARES), "|")
        for fit in fitters:
            chosen, drawn = scores[f"Chosen pairs, {fit}"], scores[f"Random pairs, {fit}"]
            gains = (with_interval(np.subtract(chosen[share], drawn[share]), "+.3f") for share in SHARES)
            print(f"| Gain from choosing, {fit} |", " | ".join(gains), "|", flush=True)


if __name__ == "__main__":
    main()
