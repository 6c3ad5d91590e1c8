"""Weighted ridge regression with a penalty per input, in the layout of `prior.affine`."""

import numpy as np

from semface_core.estimation.prior import affine
from semface_core.types import Floats, Ints


def ridge(inputs: Floats, outputs: Floats, weight: Floats | None, penalty: Floats | float) -> Floats:
    weight = np.ones(len(inputs)) if weight is None else weight
    used = weight > 0
    design = np.column_stack([inputs[used], np.ones(used.sum())])
    penalties = np.diag(np.append(np.broadcast_to(penalty, inputs.shape[1]), 0))
    weighted = design.T * weight[used]
    return np.linalg.solve(weighted @ design + penalties, weighted @ outputs[used])


def cross_predicted(
    inputs: Floats, outputs: Floats, weight: Floats, penalty: Floats | float, fold: Ints
) -> Floats:
    """Each row's prediction by a fit that left its fold out."""
    predicted = np.zeros(outputs.shape)
    for left_out in fold == np.unique(fold)[:, None]:
        predicted[left_out] = affine(inputs[left_out], ridge(inputs, outputs, weight * ~left_out, penalty))
    return predicted
