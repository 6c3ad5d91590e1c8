"""The default method: signatures from photos and labels together. See docs/methods/estimation.md."""

from collections.abc import Mapping, Sequence

import numpy as np

from semface_core import attributes
from semface_core.estimation import prior, refinement
from semface_core.ratings import bradley_terry
from semface_core.types import Arrays, Comparisons, Floats, Signatures, SubjectFeatures, Trained

CHUNK = 2000
LOGIT_PER_PROBIT = 1.7

_PARAMETERS = ("offset", "gain", "usual_variance", "variance")


def train(
    subjects: Sequence[SubjectFeatures], comparisons: Mapping[str, Comparisons], rng: np.random.Generator
) -> Trained:
    """Each attribute is fitted to the faces that have labels on it. The fit draws no random numbers."""
    count = len(attributes.ALL)
    starts, table = _tabulate(subjects)
    columns = _columns()
    # With these values an attribute keeps the prior's estimate.
    model = {
        name: np.full(count, value) for name, value in zip(_PARAMETERS, (0.0, 1.0, 1.0, 1.0), strict=True)
    }
    model["weights"] = np.zeros((table.shape[1], count), np.float32)
    model["answer_noise"] = np.full(count, np.nan)
    model["error_correlation"] = prior.shipped()["error_correlation"]
    found, held_out = {}, {}
    for key, labels in comparisons.items():
        if not len(bradley_terry.decided(labels)[0]):
            continue
        column = attributes.COLUMN[key]
        usual = refinement.sources(attributes.ALL[column])
        blocks = [(table[:, columns[name]], variance) for name, variance in usual.items()]
        found[column] = fit = refinement.refine(
            labels, starts.mean[:, column], starts.sd[:, column] ** 2, blocks
        )
        model["weights"][np.r_[*(columns[name] for name in usual)], column] = fit.weights
        for name in _PARAMETERS:
            model[name][column] = getattr(fit, name)
        model["answer_noise"][column] = LOGIT_PER_PROBIT / fit.slope
        held_out[key] = fit.held_out
    signatures = _apply(model, starts, table)
    for column, fit in found.items():
        signatures.mean[fit.faces, column], signatures.sd[fit.faces, column] = fit.mean, fit.sd
    return Trained(model, signatures, held_out)


def rate(model: Arrays, subjects: Sequence[SubjectFeatures]) -> Signatures:
    """From photos alone."""
    parts = [_apply(model, *_tabulate(subjects[i : i + CHUNK])) for i in range(0, len(subjects) or 1, CHUNK)]
    return Signatures(np.vstack([part.mean for part in parts]), np.vstack([part.sd for part in parts]))


def _apply(model: Arrays, starts: Signatures, table: Floats) -> Signatures:
    mean = model["offset"] + model["gain"] * starts.mean + table @ model["weights"]
    return Signatures(
        mean, np.sqrt(refinement.photo_variance(starts.sd**2, model["usual_variance"], model["variance"]))
    )


def _tabulate(subjects: Sequence[SubjectFeatures]) -> tuple[Signatures, Floats]:
    """The prior's estimates, and a row per subject of all that labels can build on."""
    rows = np.empty((len(subjects), _columns()["estimates"].stop), np.float32)
    sd = np.empty((len(subjects), len(attributes.ALL)))
    for start in range(0, len(subjects), CHUNK):
        found = prior.estimate(subjects[start : start + CHUNK])
        rows[start : start + CHUNK] = np.hstack(
            [*(found.blocks[name] for name in prior.BLOCKS), found.signatures.mean]
        )
        sd[start : start + CHUNK] = found.signatures.sd
    return Signatures(rows[:, _columns()["estimates"]].astype(float), sd), rows


def _columns() -> dict[str, slice]:
    widths = {name: prior.shipped()[f"{name}.axes"].shape[1] for name in prior.BLOCKS}
    widths["estimates"] = len(attributes.ALL)
    ends = np.cumsum(list(widths.values())).tolist()
    return {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}
