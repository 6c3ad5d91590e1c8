"""The default method: signatures from photos and labels together, with their uncertainty."""

from collections.abc import Mapping, Sequence

import numpy as np

from semface_core import attributes
from semface_core.estimation.regression import regress
from semface_core.ratings import bradley_terry
from semface_core.types import Arrays, Comparisons, Floats, Signatures, SubjectFeatures, Trained


def train(
    subjects: Sequence[SubjectFeatures], comparisons: Mapping[str, Comparisons], rng: np.random.Generator
) -> Trained:
    table = _table(subjects)
    count = len(attributes.ALL)
    weights, offset = np.zeros((count, table.shape[1])), np.zeros(count)
    sd, noise, held_out, fits = np.ones(count), np.full(count, np.nan), {}, {}
    for key, labels in comparisons.items():
        column = attributes.COLUMN[key]
        slope = bradley_terry.estimate_slope(labels, len(subjects))
        fit = bradley_terry.fit(labels, len(subjects), slope=slope)
        rows = np.flatnonzero(fit.information)
        if not len(rows):
            continue
        precision = np.maximum(fit.sd[rows] ** -2 - 1, 1e-3)
        target = fit.mean[rows] * (1 + 1 / precision)
        centre = table[rows].mean(axis=0)
        blocks = np.split(table[rows] - centre, [936, 936 + 128], axis=1)
        sizes = np.array([(block**2).sum(axis=1).mean() for block in blocks] + [1])
        found = regress(blocks, target, 1 / precision, 0.25 / sizes.clip(1e-6), np.full(4, 1.5))
        weights[column], offset[column] = found.weights, -centre @ found.weights
        sd[column] = np.sqrt(max(1 - found.left_out.var(), 0.1))
        noise[column], fits[column] = 1.7 / slope, (rows, fit)
        guess = np.zeros(len(subjects))
        guess[rows] = found.left_out
        winner, loser, weight = bradley_terry.decided(labels)
        held_out[key] = float(np.average(guess[winner] > guess[loser], weights=weight))
    model = {"weights": weights, "offset": offset, "sd": sd, "answer_noise": noise}
    signatures = rate(model, subjects)
    for column, (rows, fit) in fits.items():
        signatures.mean[rows, column], signatures.sd[rows, column] = fit.mean[rows], fit.sd[rows]
    return Trained(model, signatures, held_out)


def rate(model: Arrays, subjects: Sequence[SubjectFeatures]) -> Signatures:
    mean = _table(subjects) @ model["weights"].T + model["offset"]
    return Signatures(mean, np.tile(model["sd"], (len(mean), 1)))


def _table(subjects: Sequence[SubjectFeatures]) -> Floats:
    rows = [
        np.mean(
            [np.r_[p["mesh"][:, :2].ravel(), p["identity"], p["appearance"][4]] for p in photos], 0, float
        )
        for photos in subjects
    ]
    return np.reshape(rows, (len(subjects), 936 + 128 + 384))
