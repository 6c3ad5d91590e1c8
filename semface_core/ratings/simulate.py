"""Simulated crowd workers, for the demo, tests and benchmarks."""

from dataclasses import dataclass, fields

import numpy as np

from semface_core.types import Comparisons, Floats, Ints

HONEST, RANDOM, ONE_SIDE, BACKWARDS = range(4)


@dataclass(frozen=True)
class Crowd:
    kind: Ints
    noise: Floats
    """The standard deviation of each worker's error on a difference, in the truth's units."""
    side: Ints
    """The outcome that a ONE_SIDE worker always gives."""

    def __len__(self) -> int:
        return len(self.kind)

    def answer(self, difference: Floats, worker: Ints, rng: np.random.Generator) -> Ints:
        """What these workers say of pairs in which the left face has `difference` more."""
        seen = np.where(difference + self.noise[worker] * rng.standard_normal(len(worker)) > 0, 1, -1)
        return np.choose(
            self.kind[worker], [seen, rng.choice([-1, 1], len(worker)), self.side[worker], -seen]
        )

    def label(self, truth: Floats, left: Ints, right: Ints, rng: np.random.Generator) -> Comparisons:
        """Deal the pairs to the workers at random."""
        worker = rng.integers(len(self), size=len(left))
        outcome = self.answer(truth[left] - truth[right], worker, rng)
        return Comparisons(left, right, outcome, worker, np.ones(len(left)))


def crowd(
    workers: int,
    rng: np.random.Generator,
    *,
    noise: float = 1.0,
    careless: float = 0.0,
    kinds: tuple[int, ...] = (RANDOM, ONE_SIDE, BACKWARDS),
) -> Crowd:
    """Workers whose noise varies around `noise`. The share `careless` is split evenly among `kinds`."""
    kind = np.full(workers, HONEST)
    bad = round(careless * workers)
    kind[:bad] = np.resize(kinds, bad)
    return Crowd(rng.permutation(kind), noise * rng.lognormal(0, 0.2, workers), rng.choice([-1, 1], workers))


def random_pairs(faces: int, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    left = rng.integers(faces, size=count)
    return left, (left + rng.integers(1, faces, size=count)) % faces


def comparisons(
    truth: Floats, count: int, rng: np.random.Generator, *, noise: float = 1.0, workers: int = 40
) -> Comparisons:
    """Honest labels on random pairs of faces with these true values."""
    return crowd(workers, rng, noise=noise).label(truth, *random_pairs(len(truth), count, rng), rng)


def joined(*parts: Comparisons) -> Comparisons:
    return Comparisons(
        *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Comparisons))
    )
