"""What claims say about a face: ratings of its attributes, and directions among look vectors for the rest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semface_core import arrays, shipped
from semface_core.attributes import COLUMN
from semface_core.types import Floats
from semface_core.words.claims import Claim, Reading
from semface_core.words.vocabulary import RECORD_TOPICS, TRAITS

FILE = Path(__file__).with_name("statements.safetensors")

_ANSWERS: dict[str, dict[str, Claim | None]] = {
    "hair_shade": {
        **{shade: Claim(f"{shade}_hair") for shade in ("black", "brown", "blond", "red", "grey", "white")},
        "bald": Claim("bald"),
        "hidden": None,
    },
    "beard_style": {
        "none": Claim("facial_hair", denied=True),
        **{style: Claim(style) for style in ("stubble", "moustache", "goatee", "beard")},
    },
}
_SUPERSEDED = {"hair_shade": "hair_shade", "beard_style": "facial_hair"}
CHOICES = {question: tuple(answers) for question, answers in _ANSWERS.items()}
"""The plain questions that are answered with a word."""

LEAST_SD = 0.4
"""In steps of the scale. No phrase is surer than a plain answer."""
HEDGED_SD = 0.4
"""Added in quadrature for "maybe". This is assumed: a judge with the photo in view hedges only for style."""
HEDGED_WEIGHT = 0.7
DENIED_WEIGHT = -0.25
"""Of a detector. Most people lack any one trait, so a denial says little."""
AGE_SD_YEARS = 3.0
YEARS_AT_ZERO = 4.5
"""The thirties are rated 3, and their middle is 34.5."""


@dataclass(frozen=True)
class StatementModel:
    """See docs/models/statements.md."""

    population: Floats
    """The mean and the variance of each attribute's rating, as two rows."""
    meanings: dict[str, Floats]
    """By `meaning_key`, the mean and the variance of the rating among people of whom that is said."""
    detectors: dict[str, Floats]
    """By trait, a direction among look vectors."""
    spread: Floats
    """The variance of each axis of the look vector."""


@dataclass(frozen=True)
class Weighed:
    ratings: dict[str, tuple[float, float]]
    """By attribute, the centre and the sd of a Gaussian likelihood of the witness's own rating. The centre
    can lie beyond 1 or 7, since a word such as "man" only bounds a rating."""
    sources: dict[str, tuple[str, ...]]
    """By attribute, the labels of the claims behind its rating."""
    labels: tuple[str, ...]
    directions: Floats
    offsets: Floats
    """These three have a row per other claim, whose log-likelihood ratio is look @ direction + offset."""


@cache
def shipped_model() -> StatementModel:
    return shipped.rebuild(StatementModel, arrays.load(FILE.read_bytes()))


def meaning_key(trait: str, denied: bool, attribute: str) -> str:
    return f"{'not ' * denied}{trait}/{attribute}"


def weigh(reading: Reading, choices: Mapping[str, str] = {}, model: StatementModel | None = None) -> Weighed:
    """`choices` holds plain answers from CHOICES, which replace the statement's words on the matter."""
    model = model or shipped_model()
    claims = searched_claims(reading, choices)
    ratings, sources = {}, {}
    for attribute, about in _by_attribute(claims).items():
        if rating := _rating(attribute, [_meaning(claim, attribute, model) for claim in about], model):
            ratings[attribute], sources[attribute] = rating, tuple(claim.label for claim in about)

    detected = [claim for claim in claims if claim.trait in model.detectors and strength(claim)]
    directions = np.zeros((len(detected), len(model.spread)), np.float32)
    for row, claim in zip(directions, detected, strict=True):
        row += strength(claim) * model.detectors[claim.trait]
    # For normal looks this makes the ratio average 1 over strangers.
    offsets = -(directions**2 @ model.spread) / 2
    return Weighed(ratings, sources, tuple(claim.label for claim in detected), directions, offsets)


def searched_claims(reading: Reading, choices: Mapping[str, str]) -> list[Claim]:
    answered = {question: claim for question, word in choices.items() if (claim := _ANSWERS[question][word])}
    dropped = {*RECORD_TOPICS, *(_SUPERSEDED[question] for question in answered)}
    kept = {claim.trait: claim for claim in reading.claims if claim.topic not in dropped}
    return sorted((kept | {claim.trait: claim for claim in answered.values()}).values())


def strength(claim: Claim) -> float:
    return (DENIED_WEIGHT if claim.denied else 1.0) * (HEDGED_WEIGHT if claim.hedged else 1.0)


def _by_attribute(claims: Iterable[Claim]) -> dict[str, list[Claim]]:
    grouped: dict[str, list[Claim]] = {}
    for claim in claims:
        for attribute in TRAITS[claim.trait].ratings:
            grouped.setdefault(attribute, []).append(claim)
    # Years say what the witness means by "young".
    if years := [claim for claim in grouped.get("age", ()) if claim.span]:
        grouped["age"] = years
    return grouped


def _meaning(claim: Claim, attribute: str, model: StatementModel) -> tuple[float, float]:
    if claim.span:
        low, high = claim.span
        mean = np.clip(((low + high) / 2 - YEARS_AT_ZERO) / 10, 0.5, 7.5)
        variance = ((high - low) ** 2 / 12 + AGE_SD_YEARS**2) / 100
    else:
        mean, variance = model.meanings[meaning_key(claim.trait, claim.denied, attribute)]
    return mean, max(variance, LEAST_SD**2) + claim.hedged * HEDGED_SD**2


def _rating(
    attribute: str, meanings: list[tuple[float, float]], model: StatementModel
) -> tuple[float, float] | None:
    """Phrases about one attribute are one impression, so they are averaged and are no surer than the surest.

    They describe the people of whom they are said. Dividing by the population leaves a likelihood.
    """
    means, variances = np.array(meanings, float).T
    mean, precision = np.average(means, weights=1 / variances), 1 / variances.min()
    average, spread = model.population[:, COLUMN[attribute]].astype(float)
    gained = max(precision - 1 / spread, precision / 2)
    return float(mean + (mean - average) / (spread * gained)), float(gained**-0.5)
