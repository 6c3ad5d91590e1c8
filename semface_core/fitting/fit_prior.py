"""The prior's fit, as a pipeline of the stages in `stages`. See docs/models/prior.md."""

from dataclasses import dataclass, replace

import numpy as np

from semface_core.attributes import KEYS
from semface_core.estimation.belief import Belief
from semface_core.estimation.blocks import Affine, Projection, joined
from semface_core.estimation.hindrance import Hindrance
from semface_core.estimation.judgement import Calibration, Scale
from semface_core.estimation.lengths import Lengths
from semface_core.estimation.prior import MEASURED_COLUMNS, Errors, Prior
from semface_core.fitting import stages
from semface_core.fitting.corpus import DESCRIBED, OTHER, Corpus
from semface_core.fitting.london import NEUTRAL, SMILING, VIEWS
from semface_core.fitting.settings import DEFAULTS, Settings
from semface_core.types import Floats, Ints
from semface_core.vision.measurements import MEASURED

MOST_SHARED = 0.95
"""A further photo always helps a little."""


@dataclass(frozen=True)
class Fit:
    """The prior, and each photo's estimates by regressions that left its person out."""

    prior: Prior
    of_studio: Belief
    of_everyday: Belief


@dataclass(frozen=True)
class _Measuring:
    lengths: Lengths
    hindrance: Hindrance
    errors: Errors
    left_out: Belief


@dataclass(frozen=True)
class _Judging:
    scale: Scale
    scores: Affine
    calibration: Calibration
    hindrance: Hindrance
    unseen_variances: Floats
    errors: Errors
    left_out: Belief


def fit(studio: Corpus, everyday: Corpus, settings: Settings = DEFAULTS) -> Fit:
    unspoiled = everyday.select(everyday.of_kind(DESCRIBED, OTHER))
    projection = stages.fit_projection(unspoiled.photos, settings)
    measuring = _fit_measuring(studio, unspoiled, projection, settings)
    judging = _fit_judging(everyday, projection, settings)
    prior = Prior(
        projection=projection,
        lengths=measuring.lengths,
        hindrance_to_lengths=measuring.hindrance,
        scale=judging.scale,
        scores=judging.scores,
        calibration=judging.calibration,
        hindrance_to_judging=judging.hindrance,
        unseen_variances=judging.unseen_variances,
        judged_errors=judging.errors,
        literal_errors=_with_lengths(judging.errors, measuring.errors),
        look=stages.fit_look(unspoiled, projection(unspoiled.photos), settings),
    )
    return Fit(prior, measuring.left_out, judging.left_out)


def _fit_measuring(
    studio: Corpus, everyday: Corpus, projection: Projection, settings: Settings
) -> _Measuring:
    structure = projection(studio.photos)["structure"]
    cues = stages.fit_cues(studio, everyday, projection(everyday.photos)["structure"], settings)
    lengths = stages.fit_lengths(studio, structure, cues, settings)
    mean = np.empty_like(studio.truth)
    for fold in range(settings.folds):
        out = studio.person % settings.folds == fold
        without = stages.fit_lengths(studio.select(~out), structure[~out], cues, settings)
        mean[out] = without(studio.photos.select(out), structure[out]).mean
    clear, keys = Belief(mean, lengths(studio.photos, structure).variance), list(MEASURED)
    usual = studio.photos.select(studio.of_kind(*VIEWS))
    hindrance = stages.fit_hindrance(studio.photos, usual, keys, clear, studio.truth, settings)
    left_out = hindrance(clear, hindrance.signs(studio.photos, keys))
    errors = _errors(left_out.mean, studio.truth, *studio.pairs(NEUTRAL, SMILING))
    shrunk = errors.correlation + settings.correlation_shrinkage * (np.eye(len(keys)) - errors.correlation)
    return _Measuring(lengths, hindrance, replace(errors, correlation=shrunk), left_out)


def _fit_judging(everyday: Corpus, projection: Projection, settings: Settings) -> _Judging:
    """Errors are measured on photos that the judge did not see, as a witness never saw the gallery's."""
    other, not_described = everyday.of_kind(OTHER), ~everyday.of_kind(DESCRIBED)
    scale = Scale(everyday.truth[other].mean(axis=0), everyday.truth[other].std(axis=0))
    z, photos = scale.to_z(everyday.truth), everyday.photos
    scores, left_out_scores = stages.fit_scores(everyday, projection(photos), z, settings)
    calibration = stages.fit_calibration(left_out_scores[other], z[other], settings)
    clear = calibration(left_out_scores)
    hindrance = stages.fit_hindrance(
        photos.select(not_described),
        photos.select(other),
        KEYS,
        clear.select(not_described),
        z[not_described],
        settings,
    )
    left_out = hindrance(clear, hindrance.signs(photos, KEYS))
    # A stand-in is the expectation of what it stands for, so the two errors' variances add.
    unseen = replace(photos.select(other), whole=np.zeros_like(photos.whole[other]))
    with_and_without = [
        calibration(scores(joined(projection(each)))).mean for each in (photos.select(other), unseen)
    ]
    unseen_variances = np.mean(np.subtract(*with_and_without) ** 2, axis=0)
    errors = _errors(left_out.mean, z, *everyday.pairs(OTHER, DESCRIBED))
    return _Judging(scale, scores, calibration, hindrance, unseen_variances, errors, left_out)


def _errors(mean: Floats, truth: Floats, first: Ints, second: Ints) -> Errors:
    """From the rows of two photos of each person. What differs between the two is not shared."""
    errors = (mean - truth)[first]
    own = np.var(mean[first] - mean[second], axis=0) / 2 / errors.var(axis=0)
    return Errors(np.atleast_2d(np.corrcoef(errors.T)), np.clip(1 - own, 0, MOST_SHARED))


def _with_lengths(judged: Errors, lengths: Errors) -> Errors:
    correlation, shared = judged.correlation.copy(), judged.shared.copy()
    correlation[MEASURED_COLUMNS] = correlation[:, MEASURED_COLUMNS] = 0
    correlation[np.ix_(MEASURED_COLUMNS, MEASURED_COLUMNS)] = lengths.correlation
    shared[MEASURED_COLUMNS] = lengths.shared
    return Errors(correlation, shared)
