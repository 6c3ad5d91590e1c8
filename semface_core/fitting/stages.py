"""One function for each stage of the prior, from its data and settings to the fitted stage."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg, optimize
from sklearn.decomposition import PCA

from semface_core.estimation.belief import Belief
from semface_core.estimation.blocks import (
    BLOCKS,
    FROM_SIGLIP,
    PLAIN,
    Affine,
    Blocks,
    Projection,
    joined,
    raw_blocks,
)
from semface_core.estimation.hindrance import SIGNS, Hindrance, log_doubts
from semface_core.estimation.judgement import LEAST_SLOPE, Calibration
from semface_core.estimation.lengths import Cues, Lengths, standard
from semface_core.estimation.photos import Photos
from semface_core.fitting.corpus import DESCRIBED, OTHER, Corpus
from semface_core.fitting.linear import cross_predicted, ridge
from semface_core.fitting.london import NEUTRAL, VIEWS
from semface_core.fitting.settings import Settings
from semface_core.fitting.spoiling import Flaw
from semface_core.types import LOOK_WIDTH, Floats


def fit_projection(photos: Photos, settings: Settings) -> Projection:
    """Principal axes, partly whitened so that lighting and pose do not drown the rest."""
    raw, axes = raw_blocks(photos), {}
    for name, block in raw.items():
        found = PCA(int(settings.axes[name]), svd_solver="covariance_eigh").fit(block)
        deviations = np.sqrt(found.explained_variance_)
        scales = deviations**-settings.whitening / np.linalg.norm(deviations ** (1 - settings.whitening))
        # Halved in size here and not when saved, so that all that follows is fitted to what ships.
        weights = (found.components_.T * scales).astype(np.float16)
        axes[name] = Affine(weights, -found.mean_ @ weights)
    blocks = {name: axes[name](block) for name, block in raw.items()}
    plain = joined(blocks, PLAIN)
    return Projection(
        axes, {name: ridge(plain, blocks[name], settings.stand_in_penalty) for name in FROM_SIGLIP}
    )


def fit_cues(studio: Corpus, everyday: Corpus, structure: Floats, settings: Settings) -> Cues:
    """`structure` is that block of the everyday photos."""
    neutral = studio.photos.measures[studio.of_kind(NEUTRAL)]
    centres, scales = neutral.mean(axis=0), neutral.std(axis=0)
    both_sides = standard(everyday.photos, centres, scales).mean(axis=1)
    described, other = everyday.pairs()
    seen, measured = np.r_[described, other], np.r_[other, described]
    return Cues(centres, scales, ridge(structure[seen], both_sides[measured], settings.structure_penalty))


def fit_lengths(studio: Corpus, structure: Floats, cues: Cues, settings: Settings) -> Lengths:
    """The cues' weights are fitted to what the circumstances leave unexplained (Frisch and Waugh, 1933)."""
    usable = studio.of_kind(*VIEWS, Flaw.REDUCED)
    opinions, truth = cues(studio.photos, structure)[usable], studio.truth[usable]
    circumstances = studio.photos.circumstances.columns[usable]

    def unexplained(values: Floats) -> Floats:
        flat = values.reshape(len(values), -1)
        rest = flat - ridge(circumstances, flat, settings.distortion_penalty)(circumstances)
        return rest.reshape(truth.size, -1)

    weights = ridge(unexplained(opinions), unexplained(truth), settings.cue_penalty).weights[:, 0]
    errors = truth - opinions @ weights
    distortion = ridge(circumstances, errors, settings.distortion_penalty)
    variances = np.mean((errors - distortion(circumstances))[studio.kind[usable] == NEUTRAL] ** 2, axis=0)
    return Lengths(
        cues, weights, distortion, variances + settings.variance_pooling * (variances.mean() - variances)
    )


def fit_scores(everyday: Corpus, blocks: Blocks, z: Floats, settings: Settings) -> tuple[Affine, Floats]:
    """Ridge regression to the judge's ratings `z`, and each photo's scores with its person left out."""
    weight = everyday.of_kind(OTHER) + settings.described_weight * everyday.of_kind(DESCRIBED)
    scales = _per_column(blocks, settings.judging_shares)
    features, penalty = joined(blocks) * scales, settings.judging_penalty
    fit = ridge(features, z, penalty, weight)
    left_out = cross_predicted(features, z, penalty, weight, everyday.person % settings.folds)
    return Affine(fit.weights * scales[:, None], fit.constant), left_out


def fit_calibration(scores: Floats, z: Floats, settings: Settings) -> Calibration:
    """From the scores of people left out of the regression, and the ratings of their other photo."""
    lowest, highest = np.percentile(scores, [1, 99], axis=0)
    knots = np.linspace(lowest, highest, settings.knots, axis=1)
    means, variances, imagined = [], [], settings.imagined_people
    for score, wanted, at in zip(scores.T, z.T, knots, strict=True):
        near = np.array([np.interp(score, at, one) for one in np.eye(len(at))])
        line = np.polyfit(score, wanted, 1)
        bends = np.linalg.solve(
            near @ near.T + imagined * np.eye(len(at)), near @ (wanted - np.polyval(line, score))
        )
        means.append(np.maximum.accumulate(np.polyval(line, at) + bends - LEAST_SLOPE * at))
        squares = (LEAST_SLOPE * score + means[-1] @ near - wanted) ** 2
        variances.append((near @ squares + imagined * squares.mean()) / (near.sum(axis=1) + imagined))
    return Calibration(knots, np.array(means), np.array(variances))


def fit_hindrance(
    photos: Photos, usual: Photos, keys: Sequence[str], clear: Belief, truth: Floats, settings: Settings
) -> Hindrance:
    """The weights under which the truth is most likely, given the estimates `clear` that ignore all flaws."""
    none = Hindrance(np.median(log_doubts(usual), axis=0), np.zeros(len(SIGNS)), np.zeros(len(SIGNS)))
    signs = none.signs(photos, keys)

    def having(weights: Floats) -> Hindrance:
        return replace(none, shrinking=weights[: len(SIGNS)], widening=weights[len(SIGNS) :])

    floors = [0] * len(SIGNS) + [settings.least_widening.get(sign, 0) for sign in SIGNS]
    least = np.minimum(floors, settings.most_hindrance)
    found = optimize.minimize(
        lambda weights: surprise(having(weights)(clear, signs), truth),
        least,
        bounds=[(floor, settings.most_hindrance) for floor in least],
    )
    return having(found.x)


def fit_look(everyday: Corpus, blocks: Blocks, settings: Settings) -> Affine:
    """The directions in which people differ most, against how one person's photos differ (Fisher, 1936).

    They come in order of variance, and a usual face's vector has a length of about one.
    """
    scales = _per_column(blocks, settings.look_shares)
    described, other = (joined(blocks)[rows] * scales for rows in everyday.pairs())
    both = np.vstack([described, other])
    within = np.cov(described - other, rowvar=False) / 2
    within += settings.look_steadying * within.diagonal().mean() * np.eye(len(within))
    axes = linalg.eigh(np.cov(both, rowvar=False), within)[1][:, : -LOOK_WIDTH - 1 : -1]
    axes *= np.sign(axes.sum(axis=0)) / np.linalg.norm((both @ axes).std(axis=0))
    return Affine(axes * scales[:, None], -both.mean(axis=0) @ axes)


def surprise(belief: Belief, truth: Floats) -> float:
    """The mean negative log density of the truth, less its constant. Knowing nothing scores 0.5."""
    return float(np.mean((belief.mean - truth) ** 2 / belief.variance + np.log(belief.variance))) / 2


def _per_column(blocks: Blocks, shares: Mapping[str, float]) -> Floats:
    return np.concatenate([np.full(blocks[name].shape[1], shares.get(name, 0) ** 0.5) for name in BLOCKS])
