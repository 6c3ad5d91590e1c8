"""Fits what each trait means, in ratings and among look vectors. See docs/models/statements.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from semface_core.attributes import COLUMN
from semface_core.search import memory
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.search.model import WitnessModel
from semface_core.search.probe import Noise, Probe
from semface_core.search.recall import Recall
from semface_core.types import Floats
from semface_core.words.claims import Reading
from semface_core.words.evidence import StatementModel, meaning_key, strength, weigh
from semface_core.words.vocabulary import TRAITS

DETECTED = tuple(key for key, trait in TRAITS.items() if trait.has_detector)
PROMPTS = tuple(f"a photo of a person with {TRAITS[key].label}." for key in DETECTED)


@dataclass(frozen=True)
class Settings:
    """Penalties suppose look vectors scaled to a mean variance of 1."""

    listed_as: float = 4.0
    """The rating in traits.toml counts as this many statements."""
    listed_sd: float = 0.7
    text_penalty: float = 100.0
    """Of the regression that carries a text vector over to look vectors."""
    departure_penalty: float = 150.0
    """On a detector's distance from where its text vector starts it."""
    folds: int = 5


DEFAULTS = Settings()


@dataclass(frozen=True)
class Described:
    """A row per person. The statement and the ratings are of one photo, and the rest is of another."""

    readings: Sequence[Reading]
    ratings: Floats
    """The judge's, from 1 to 7."""
    faces: Faces
    """Rated by a fit that left the person out, with none missing."""
    pooled: Floats
    """SigLIP's image vectors, which share a space with its text vectors."""

    def select(self, chosen: NDArray[Any]) -> "Described":
        rows = np.arange(len(self.readings))[chosen]
        readings = [self.readings[row] for row in rows]
        return Described(readings, self.ratings[rows], self.faces.select(rows), self.pooled[rows])

    @property
    def looks(self) -> Floats:
        assert self.faces.look is not None
        return self.faces.look


@dataclass(frozen=True)
class Recaller:
    """The search's own scoring of ratings. Detectors are fitted on top of it, so they learn only the rest."""

    population: Population
    witness: WitnessModel

    def scores(self, readings: Sequence[Reading], faces: Faces, model: StatementModel) -> Floats:
        """Statements by faces."""
        scores = np.zeros((len(readings), len(faces)), np.float32)
        nobody = faces.select(slice(0)).signatures
        for row, reading in zip(scores, readings, strict=True):
            weighed = weigh(reading, model=model)
            ratings = [memory.Rating(key, *rating) for key, rating in weighed.ratings.items()]
            remembered = memory.of_witness(ratings, Probe.of([]), nobody, Noise.of_model(), self.witness)
            row += Recall(remembered, self.population, self.witness).score(faces)
            row += faces.look @ weighed.directions.sum(axis=0) + weighed.offsets.sum()
        return scores


def fit(
    described: Described, texts: Floats, recaller: Recaller, settings: Settings = DEFAULTS
) -> StatementModel:
    """`texts` holds SigLIP's vector for each of PROMPTS."""
    population = np.array([described.ratings.mean(axis=0), described.ratings.var(axis=0)])
    model = StatementModel(population, fit_meanings(described, settings), {}, described.looks.var(axis=0))
    recalled = recaller.scores(described.readings, described.faces, model)
    scale = np.sqrt(model.spread.mean())
    looks = described.looks / scale
    starts = starting_directions(looks, described.pooled, texts, settings)
    directions = fit_directions(described.readings, looks, recalled, starts, settings) / scale
    return replace(model, detectors=dict(zip(DETECTED, directions, strict=True)))


def left_out_models(
    described: Described, texts: Floats, recaller: Recaller, settings: Settings = DEFAULTS
) -> list[StatementModel]:
    """For each person, a model fitted without their fold."""
    fold = np.arange(len(described.readings)) % settings.folds
    models = [fit(described.select(fold != out), texts, recaller, settings) for out in range(settings.folds)]
    return [models[out] for out in fold]


def fit_meanings(described: Described, settings: Settings) -> dict[str, Floats]:
    """A trait starts at its listed rating, and its denial at the ratings of people unlike that."""
    rows_of: dict[tuple[str, bool], list[int]] = {}
    for row, reading in enumerate(described.readings):
        for claim in reading.claims:
            rows_of.setdefault((claim.trait, claim.denied), []).append(row)
    meanings = {}
    for trait in TRAITS.values():
        for attribute, listed in trait.ratings.items():
            everyone = described.ratings[:, COLUMN[attribute]]
            midway = (listed + everyone.mean()) / 2
            unlike = everyone[(everyone < midway) == (listed > midway)]
            starts = {False: (listed, settings.listed_sd**2), True: (unlike.mean(), unlike.var())}
            for denied, start in starts.items():
                said = everyone[rows_of.get((trait.key, denied), [])]
                meanings[meaning_key(trait.key, denied, attribute)] = _shrunk(
                    said, *start, settings.listed_as
                )
    return meanings


def _shrunk(values: Floats, mean: float, variance: float, weight: float) -> Floats:
    count = len(values) + weight
    mean = (values.sum() + weight * mean) / count
    return np.array([mean, (np.square(values - mean).sum() + weight * variance) / count])


def starting_directions(looks: Floats, pooled: Floats, texts: Floats, settings: Settings) -> Floats:
    """For each prompt, the direction that best predicts a photo's cosine with it, scaled to unit variance."""
    texts = normalize(texts)
    cosines = normalize(pooled) @ (texts - texts.mean(axis=0)).T
    directions = Ridge(settings.text_penalty).fit(looks, cosines).coef_
    return directions / (looks @ directions.T).std(axis=0)[:, None]


def fit_directions(
    readings: Sequence[Reading], looks: Floats, recalled: Floats, starts: Floats, settings: Settings
) -> Floats:
    """Maximises the chance that each statement picks its own person from all, by a softmax of the scores.

    A direction is its start, times a gain that all share, plus a penalised departure. So a trait that no
    statement mentions keeps the meaning that the text tower gives it.
    """
    said = np.zeros((len(readings), len(DETECTED)))
    for row, reading in zip(said, readings, strict=True):
        for claim in reading.claims:
            if claim.trait in DETECTED:
                row[DETECTED.index(claim.trait)] = strength(claim)
    # The gain bears on every statement, so the optimiser does best to take it in smaller steps.
    starts = starts / np.sqrt(len(DETECTED))

    def directions(parameters: Floats) -> Floats:
        return parameters[0] * starts + parameters[1:].reshape(starts.shape)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        log_chances = log_softmax(recalled + said @ directions(parameters) @ looks.T, axis=1)
        slope = said.T @ (np.exp(log_chances) @ looks - looks)
        pull = settings.departure_penalty * parameters[1:]
        gradient = np.r_[np.sum(slope * starts), slope.ravel() + pull]
        return pull @ parameters[1:] / 2 - np.trace(log_chances), gradient

    best = minimize(loss, np.zeros(1 + starts.size), jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return directions(best.x)
