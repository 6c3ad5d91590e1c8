"""The baseline of Almudhahka, Nixon and Hare (2017): linear regressors on GIST, then Elo.

docs/methods/paper.md maps its equations to this code.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from semface_core import attributes
from semface_core.features import per_photo, photo_counts
from semface_core.ratings import bradley_terry, elo
from semface_core.types import Arrays, Comparisons, Floats, Ints, Signatures, SubjectFeatures, Trained

FEATURES = 512
ALL_PAIRS_UP_TO = 500
"""In a larger gallery each face meets PANEL opponents, not everyone."""
PANEL = 100
HELD_OUT_FOLDS = 5

Tables = Mapping[str, Floats]
"""Per region, a row of GIST features for each face."""


@dataclass(frozen=True)
class Regressors:
    """A row per attribute, NaN where it has no labels."""

    weights: Floats
    intercept: Floats

    def scores(self, tables: Tables) -> Floats:
        """Faces x attributes. Equation 5 is linear, so it gives the difference of two of these."""
        return np.column_stack(
            [
                tables[each.region] @ weights
                for each, weights in zip(attributes.ALL, self.weights, strict=True)
            ]
        )


def train(
    subjects: Sequence[SubjectFeatures], comparisons: Mapping[str, Comparisons], rng: np.random.Generator
) -> Trained:
    tables = gist_tables(subjects)
    regressors = fit(tables, comparisons)
    scores = regressors.scores(tables)
    ratings = tournament(scores, regressors.intercept, comparisons, rng)
    held_out = {
        key: _held_out(tables[attributes.ALL[column].region], comparisons[key], rng)
        for column, key in enumerate(attributes.KEYS)
        if np.isfinite(regressors.intercept[column])
    }
    return Trained(
        model_of(regressors, scores, ratings, rng),
        _signatures(ratings),
        {key: share for key, share in held_out.items() if share is not None},
    )


def rate(model: Arrays, subjects: Sequence[SubjectFeatures]) -> Signatures:
    """Elo ratings from labels predicted against the model's panel. No face affects another's."""
    scores = _scores(model, subjects) + model["intercept"]
    ratings = np.empty_like(scores)
    for column, opponents in enumerate(model["panel_scores"]):
        ratings[:, column] = model["rating_by_wins"][
            column, opponents.searchsorted(scores[:, column], "right")
        ]
    return _signatures(ratings)


def compare(
    model: Arrays, subjects: Sequence[SubjectFeatures], references: Sequence[SubjectFeatures]
) -> Ints:
    """Subjects x attributes x references: 1 where the subject has more, -1 for less, 0 if untrained."""
    difference = _scores(model, subjects)[..., None] - _scores(model, references).T
    return labels(difference + model["intercept"][:, None])


def labels(output: Floats) -> Ints:
    """Equation 7."""
    return (output >= 0).astype(np.int8) - (output < 0)


def gist_tables(subjects: Sequence[SubjectFeatures]) -> Tables:
    """Several photos of a person are averaged."""
    counts = photo_counts(subjects)

    def averaged(region: str) -> Floats:
        photos = per_photo(subjects, f"gist_{region}").astype(float).reshape(-1, FEATURES)
        if len(photos) == len(counts):
            return photos
        return np.add.reduceat(photos, np.cumsum(counts) - counts) / counts[:, None]

    return {region: averaged(region) for region in attributes.REGIONS}


def fit(tables: Tables, comparisons: Mapping[str, Comparisons]) -> Regressors:
    weights = np.full((len(attributes.ALL), FEATURES), np.nan)
    intercept = np.full(len(attributes.ALL), np.nan)
    for key, given in comparisons.items():
        column = attributes.COLUMN[key]
        if _counts(given).any():
            weights[column], intercept[column] = regress(tables[attributes.ALL[column].region], given)
    return Regressors(weights, intercept)


def regress(table: Floats, comparisons: Comparisons) -> tuple[Floats, float]:
    """Equations 5 and 6: least squares from feature differences to labels of -1 and 1.

    With fewer faces than features many solutions fit equally well, and this gives the shortest in
    standardised features. The normal equations are built per face, so more labels cost little.
    """
    given = comparisons.select(_counts(comparisons))
    faces, position = np.unique(np.concatenate([given.left, given.right]), return_inverse=True)
    count, weight = len(given), given.weight.astype(float)
    signs = sparse.csr_array((np.repeat([1.0, -1.0], count), (np.tile(np.arange(count), 2), position)))
    spread = table[faces].std(axis=0) + 1e-9
    features = (table[faces] - table[faces].mean(axis=0)) / spread
    mean_difference = (weight @ signs / weight.sum()) @ features
    mean_label = np.average(given.outcome, weights=weight)
    gram = features.T @ ((signs.T @ (signs * weight[:, None])) @ features)
    # A vanishing ridge picks the shortest solution at a tenth of the cost of a pseudo-inverse.
    ridge = 1e-10 * np.trace(gram) + 1e-12
    gram += ridge * np.eye(len(gram)) - weight.sum() * np.outer(mean_difference, mean_difference)
    moment = (weight * (given.outcome - mean_label)) @ signs @ features
    weights = linalg.cho_solve(linalg.cho_factor(gram, check_finite=False), moment)
    return weights / spread, float(mean_label - mean_difference @ weights)


def tournament(
    scores: Floats, intercept: Floats, human: Mapping[str, Comparisons], rng: np.random.Generator
) -> Floats:
    """One pass of Elo: the human labels in order of arrival, then predicted ones in a random order."""
    faces = len(scores)
    left, right = _pairs(faces, rng)
    ratings = np.full(scores.shape, np.nan)
    for column in np.flatnonzero(np.isfinite(intercept)):
        key = attributes.KEYS[column]
        outcome = labels(scores[left, column] - scores[right, column] + intercept[column])
        predicted = Comparisons(left, right, outcome, np.zeros_like(left), np.ones(len(left)))
        start = elo.ratings(human[key], faces) if key in human else None
        ratings[:, column] = elo.ratings(predicted, faces, start=start)
    return ratings


def model_of(regressors: Regressors, scores: Floats, ratings: Floats, rng: np.random.Generator) -> Arrays:
    """Adds a panel of opponents for further faces. Their order is fixed, so the wins settle the rating."""
    opponents = rng.permutation(len(scores))[:PANEL]
    standing = scores[opponents].T.argsort(axis=1).argsort(axis=1)
    outcomes = np.where(np.arange(len(opponents) + 1)[:, None] > standing[:, None], 1, -1)
    return {
        "weights": regressors.weights,
        "intercept": regressors.intercept,
        "panel_scores": np.sort(scores[opponents].T, axis=1),
        "rating_by_wins": elo.probe(ratings[opponents].T[:, None], outcomes),
    }


def _pairs(faces: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    if faces <= ALL_PAIRS_UP_TO:
        first, second = np.triu_indices(faces, 1)
    else:
        first = np.tile(np.arange(faces), PANEL // 2)
        second = (first + np.repeat(np.arange(1, PANEL // 2 + 1), faces)) % faces
    seat, order = rng.permutation(faces), rng.permutation(len(first))
    left, right = rng.permuted(seat[np.stack([first, second])[:, order]], axis=0)
    return left, right


def _held_out(table: Floats, comparisons: Comparisons, rng: np.random.Generator) -> float | None:
    """The share of labels that scores get right when each face is scored by a fit that never saw it."""
    winner, loser, weight = bradley_terry.decided(comparisons)
    faces = np.union1d(winner, loser)
    fold = np.full(len(table), -1)
    fold[faces] = rng.permutation(len(faces)) % HELD_OUT_FOLDS
    scores = np.zeros(len(table))
    for number in range(HELD_OUT_FOLDS):
        out = fold == number
        rest = comparisons.select(~out[comparisons.left] & ~out[comparisons.right])
        if not _counts(rest).any():
            return None
        scores[out] = (table[out] - table[faces].mean(axis=0)) @ regress(table, rest)[0]
    return float(np.average(scores[winner] > scores[loser], weights=weight))


def _counts(comparisons: Comparisons) -> np.ndarray:
    return (comparisons.outcome != 0) & (comparisons.weight > 0)


def _scores(model: Arrays, subjects: Sequence[SubjectFeatures]) -> Floats:
    return Regressors(model["weights"], model["intercept"]).scores(gist_tables(subjects))


def _signatures(ratings: Floats) -> Signatures:
    """Elo gives no uncertainty."""
    return Signatures(ratings, np.full_like(ratings, np.nan))
