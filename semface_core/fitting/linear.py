"""Weighted ridge regression with a penalty per input."""

import numpy as np
from scipy import linalg

from semface_core.estimation.blocks import Affine
from semface_core.types import Floats, Ints


def ridge(inputs: Floats, outputs: Floats, penalty: Floats | float, weight: Floats | None = None) -> Affine:
    """The constant is not penalised."""
    weight = np.ones(len(inputs)) if weight is None else weight.astype(float)
    centre, level = np.average(inputs, 0, weight), np.average(outputs, 0, weight)
    weighted = (inputs - centre).T * weight
    gram = weighted @ (inputs - centre) + penalty * np.eye(len(centre))
    weights = linalg.cho_solve(linalg.cho_factor(gram), weighted @ (outputs - level))
    return Affine(weights, level - centre @ weights)


def cross_predicted(
    inputs: Floats, outputs: Floats, penalty: Floats | float, weight: Floats, fold: Ints
) -> Floats:
    """Each row's prediction by a fit that left its fold out."""
    predicted = np.zeros(outputs.shape)
    for left_out in fold == np.unique(fold)[:, None]:
        used = (weight > 0) & ~left_out
        predicted[left_out] = ridge(inputs[used], outputs[used], penalty, weight[used])(inputs[left_out])
    return predicted


def correlations(first: Floats, second: Floats) -> Floats:
    """Pearson's, between the columns of the same number."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    return (first * second).sum(axis=0) / np.sqrt((first**2).sum(axis=0) * (second**2).sum(axis=0))
