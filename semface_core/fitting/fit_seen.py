"""The part of the prior that judges spectacles, hair and the general descriptors from appearance."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from semface_core.estimation.prior import BLOCKS, PRESENT, SEEN, affine
from semface_core.fitting import corpus as corpora
from semface_core.fitting.corpus import Corpus
from semface_core.fitting.linear import cross_predicted, ridge
from semface_core.fitting.london import rows_of
from semface_core.types import Arrays, Floats

# What each attribute may be read from. With a few hundred labels, leaving out the rest matters.
SOURCES = {
    "spectacles": {"eyes": 1, "eyebrows": 1, "nose": 0.5},
    "facial_hair": {"chin": 1, "mouth": 1, "structure": 0.7},
    "forehead_hair": {"forehead": 1, "eyebrows": 0.7, "crown": 0.5},
    "age": {"structure": 1.2, "face": 0.7, "eyes": 0.5, "chin": 0.5, "skin": 0.5, "crown": 0.5},
    "build": {"structure": 1.2, "shape": 0.7, "chin": 0.7, "face": 0.5},
    "masculinity": {"structure": 1, "face": 0.7, "eyes": 0.5, "mouth": 0.5, "head": 0.7},
    "skin_tone": {"structure": 1, "skin_colour": 1, "skin": 0.7, "face": 0.5},
    "hair_colour": {"hair_colour": 1, "crown": 1, "forehead": 0.7, "structure": 0.7, "head": 0.5},
    "hair_length": {"head": 1, "shoulders": 0.7, "crown": 0.7, "forehead": 0.5, "structure": 0.5},
}
LASTING = ("age", "build", "masculinity", "skin_tone")
"""A label on one photo holds for the person's other photos, which were taken within a year or two."""
PENALTY = 2
MIN_VARIANCE = 0.2


def fit_seen(corpus: Corpus, blocks: Arrays, data: Path, labels: Path) -> dict[str, Floats]:
    lfw = corpus.of_kind("lfw")
    rows = {data / row["path"]: row for row in rows_of(labels)}
    paths, person = corpora.lfw_photos(data), corpus.photos["person"][lfw]
    labelled = [rows.get(paths[number], {}) for number in corpus.photos["number"][lfw]]
    table = np.hstack([blocks[name][lfw] for name in BLOCKS])
    weights, variances, prevalence, usual_log_odds = [], [], [], []
    for key in SEEN:
        scales = np.concatenate(
            [np.full(blocks[name].shape[1], SOURCES[key].get(name, 0.0)) for name in BLOCKS]
        )
        columns = np.flatnonzero(np.append(scales, 1))
        inputs = (table * scales)[:, columns[:-1]]
        values = np.array([float(row.get(key) or "nan") for row in labelled])
        if key in PRESENT:
            found, variance = _fit_presence(key, inputs, values, person % 5), MIN_VARIANCE
            prevalence.append(np.nanmean(values))
            usual_log_odds.append(affine(inputs, found).mean())
        else:
            found, variance = _fit_grade(key, inputs, values, person)
        weights.append(np.bincount(columns, found) * np.append(scales, 1))
        variances.append(variance)
    return {
        "seen": np.column_stack(weights),
        "seen_variances": np.array(variances),
        "prevalence": np.array(prevalence),
        "usual_log_odds": np.array(usual_log_odds),
    }


def _fit_presence(key: str, inputs: Floats, values: Floats, fold: np.ndarray) -> Floats:
    def fit(rows: np.ndarray) -> Floats:
        model = LogisticRegression(C=10, max_iter=500).fit(inputs[rows], values[rows])
        return np.append(model.coef_, model.intercept_)

    known, scores = np.isfinite(values), np.zeros(len(values))
    for left_out in fold == np.unique(fold)[:, None]:
        scores[left_out] = affine(inputs[left_out], fit(known & ~left_out))
    print(f"{key:24} AUC on LFW people left out {roc_auc_score(values[known], scores[known]):.3f}")
    return fit(known)


def _fit_grade(key: str, inputs: Floats, values: Floats, person: np.ndarray) -> tuple[Floats, float]:
    known = np.isfinite(values)
    # Three in four of LFW's people are men, which says nothing of a gallery.
    centre, scale = (0.5, 0.5) if key == "masculinity" else (np.nanmean(values), np.nanstd(values))
    values, weight = np.nan_to_num((values - centre) / scale), known * 1.0
    if key in LASTING:
        count = np.bincount(person, known)[person]
        values = np.bincount(person, values)[person] / count.clip(1)
        weight = (count > 0) / np.sqrt(np.bincount(person)[person])
    predicted = cross_predicted(inputs, values[:, None], weight, PENALTY, person % 5)[known, 0]
    print(f"{key:24} correlation on LFW people left out {np.corrcoef(predicted, values[known])[0, 1]:.3f}")
    variance = max(float(np.mean((predicted - values[known]) ** 2)), MIN_VARIANCE)
    return ridge(inputs, values[:, None], weight, PENALTY)[:, 0], variance
