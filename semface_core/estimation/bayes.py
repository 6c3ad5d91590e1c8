"""The default method: signatures from photos and labels together. See docs/methods/estimation.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from semface_core import attributes
from semface_core.estimation import prior, refinement
from semface_core.estimation.belief import Belief
from semface_core.estimation.blocks import BLOCKS, joined
from semface_core.estimation.refinement import Correction, Refinement
from semface_core.ratings import bradley_terry
from semface_core.types import LOOK_WIDTH, Arrays, Comparisons, Floats, Signatures, SubjectFeatures, Trained

CHUNK = 2000
LOGIT_PER_PROBIT = 1.7
UNMOVED_FACES = 10
"""This many imagined faces, which labels leave as they were, steady the map from the judge's scale."""

_WIDTH = len(attributes.ALL)


@dataclass(frozen=True)
class _Table:
    """The prior's estimates, and all that labels can build on. Every array has a row per person."""

    judged_mean: Floats
    judged_variance: Floats
    literal_mean: Floats
    literal_variance: Floats
    features: Floats
    look: Floats

    @classmethod
    def of(cls, subjects: Sequence[SubjectFeatures]) -> "_Table":
        widths = *[_WIDTH] * 4, _columns()["estimates"].stop, LOOK_WIDTH
        table = [np.empty((len(subjects), width), np.float32) for width in widths]
        for start in range(0, len(subjects), CHUNK):
            found = prior.shipped().estimate(subjects[start : start + CHUNK])
            judged, literal = found.judged, found.literal
            features = np.hstack([joined(found.blocks), judged.mean, literal.mean])
            values = judged.mean, judged.variance, literal.mean, literal.variance, features, found.look
            for column, value in zip(table, values, strict=True):
                column[start : start + CHUNK] = value
        return cls(*table)

    def beliefs(self, column: int | slice = slice(None)) -> tuple[Belief, Belief]:
        return (
            Belief(self.judged_mean[:, column].astype(float), self.judged_variance[:, column].astype(float)),
            Belief(
                self.literal_mean[:, column].astype(float), self.literal_variance[:, column].astype(float)
            ),
        )

    def corrected(self, model: Arrays) -> Signatures:
        parameters: dict[str, Any] = {field.name: model[field.name] for field in fields(Correction)}
        found = Correction(**parameters)(*self.beliefs(), self.features)
        return Signatures(found.mean, np.sqrt(found.variance), self.look)


def train(
    subjects: Sequence[SubjectFeatures],
    comparisons: Mapping[str, Comparisons],
    rng: np.random.Generator,
    settings: refinement.Settings = refinement.DEFAULTS,
) -> Trained:
    """Each attribute is fitted to the faces that have labels on it. The fit draws no random numbers."""
    table = _Table.of(subjects)
    fits = {
        attributes.COLUMN[key]: _refine(table, attributes.COLUMN[key], labels, settings)
        for key, labels in comparisons.items()
        if len(bradley_terry.decided(labels)[0])
    }
    unchanged = Correction(np.zeros(table.features.shape[1], np.float32))
    corrections = [fits[column].correction if column in fits else unchanged for column in range(_WIDTH)]
    model = {
        field.name: np.stack([getattr(each, field.name) for each in corrections], axis=-1, dtype=np.float32)
        for field in fields(Correction)
    }
    signatures = table.corrected(model)
    model["scale_offset"], model["scale_gain"] = _scale_map(table.judged_mean, signatures.mean)
    model["error_correlation"] = prior.shipped().error_correlation(model["literal_share"])
    model["answer_noise"] = np.full(_WIDTH, np.nan)
    for column, fit in fits.items():
        model["answer_noise"][column] = LOGIT_PER_PROBIT / fit.slope
        signatures.mean[fit.faces, column] = fit.labelled.mean
        signatures.sd[fit.faces, column] = np.sqrt(fit.labelled.variance)
    return Trained(model, signatures, {attributes.KEYS[column]: fit.held_out for column, fit in fits.items()})


def rate(model: Arrays, subjects: Sequence[SubjectFeatures]) -> Signatures:
    """From photos alone."""
    return _Table.of(subjects).corrected(model)


def _refine(table: _Table, column: int, labels: Comparisons, settings: refinement.Settings) -> Refinement:
    shares, columns = refinement.sources(attributes.ALL[column]), _columns()
    blocks = [(table.features[:, columns[name]], share) for name, share in shares.items()]
    fit = refinement.refine(labels, *table.beliefs(column), blocks, settings)
    weights = np.zeros(table.features.shape[1])
    weights[np.r_[*(columns[name] for name in shares)]] = fit.correction.weights
    return replace(fit, correction=replace(fit.correction, weights=weights))


def _scale_map(judged: Floats, corrected: Floats) -> tuple[Floats, Floats]:
    """The offset and gain that take a rating on the judge's scale to the crowd's, by least squares."""
    moved, count = corrected - judged, max(len(judged), 1)
    centre = judged.sum(axis=0) / count
    extra = ((judged - centre) * moved).sum(axis=0) / (((judged - centre) ** 2).sum(axis=0) + UNMOVED_FACES)
    return moved.sum(axis=0) / count - extra * centre, 1 + extra


def _columns() -> dict[str, slice]:
    widths = {name: prior.shipped().projection.width(name) for name in BLOCKS} | {"estimates": 2 * _WIDTH}
    ends = np.cumsum(list(widths.values())).tolist()
    return {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}
