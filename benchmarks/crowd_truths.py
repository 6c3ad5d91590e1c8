"""The reference faces of the retrieval benchmarks, as truths for simulated workers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from semface_core.ratings import bradley_terry, choice, graph
from semface_core.types import Comparisons, Floats, Ints
from tests.needs import DATA

PAPER_LABELS = {"london": 510, "omi": 2540}
"""Comparisons per attribute in each benchmark."""


@dataclass(frozen=True)
class References:
    photos: list[Path]
    truth: dict[str, Floats]
    """Per attribute, standardised."""
    noise: dict[str, float]
    """Per attribute, the noise that the benchmark's own comparisons show. On omi they are real people's."""


@dataclass(frozen=True)
class Prior:
    """Published signatures on one attribute, and how many labels they already reflect."""

    mean: Floats | float = 0.0
    sd: Floats | float = 1.0
    labels: int = 0
    slope: float = bradley_terry.SLOPE


NO_PRIOR = Prior()


def references(name: str) -> References:
    folder = DATA / "bench" / name
    faces = pd.read_csv(folder / "faces.csv").query("role == 'reference'")
    truth = pd.read_csv(folder / "truth.csv", index_col="subject").loc[faces.subject]
    truth = (truth - truth.mean()) / truth.std()
    noise = {}
    for key, rows in pd.read_csv(folder / "comparisons.csv").groupby("attribute"):
        difference = truth[key][rows.left].to_numpy() - truth[key][rows.right].to_numpy()
        noise[key] = _noise(np.where(rows.label == rows.left, difference, -difference))
    return References([folder / path for path in faces.path], {k: truth[k].to_numpy() for k in truth}, noise)


def _noise(margins: Floats) -> float:
    return optimize.minimize_scalar(lambda sd: -special.log_ndtr(margins / sd).sum(), bounds=(0.1, 5)).x


def accuracy(truth: Floats, ratings: Floats) -> float:
    return stats.spearmanr(truth, ratings).statistic


def with_interval(per_seed: Floats, pattern: str = ".3f") -> str:
    """The mean over seeds, and the half-width of its 95% interval."""
    half = stats.t.ppf(0.975, len(per_seed) - 1) * stats.sem(per_seed)
    return f"{np.mean(per_seed):{pattern}} ± {half:{pattern.lstrip('+')}}"


def next_block(
    labels: Comparisons, faces: int, count: int, rng: np.random.Generator, prior: Prior = NO_PRIOR
) -> tuple[Ints, Ints]:
    """The pairs that a study would deal next."""
    new = labels.select(np.arange(prior.labels, len(labels)))
    fit = bradley_terry.fit(new, faces, prior_mean=prior.mean, prior_sd=prior.sd, slope=prior.slope)
    counted = labels.select(labels.weight > 0)
    belief = choice.Belief(fit.mean, fit.sd, graph.islands(counted.left, counted.right, faces), prior.slope)
    return choice.choose(belief, count, rng)
