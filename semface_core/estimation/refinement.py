"""Correct the prior's estimate of one attribute by the crowd's labels. See docs/methods/estimation.md.

A face's rating is the prior's estimate, plus a Gaussian process over its features, plus a residual. The
pairwise likelihood enters as one Gaussian observation per face, as in expectation propagation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from semface_core import attributes
from semface_core.estimation.belief import Belief
from semface_core.estimation.regression import regress
from semface_core.ratings import bradley_terry
from semface_core.types import Comparisons, Floats, Ints


@dataclass(frozen=True)
class Settings:
    """Variances are in squared deviations between people. benchmarks/refinement_ablation.py tries each."""

    widening: float = 0.5
    """Added to the prior's variance when the labels are read, as the crowd may mean another thing."""
    odds_of_literal: float = 0.1
    """Before any label, the odds that a crowd rates what the photo measures more than the impression."""
    residual_share: float = 0.7
    """How much of the prior's error no feature is expected to explain."""
    spread: float = 1.2
    """The deviation of the logarithm of that share, and of those in `sources`."""
    few_faces: float = 120
    """With fewer labelled faces than this, the prior's origin and measured error outweigh the labels'."""
    imagined_faces: float = 5
    """This many faces with the prior's own error join every estimate of an error."""
    least_variance: float = 0.04


DEFAULTS = Settings()

FOR_EVERY_ATTRIBUTE = {"structure": 0.2, "estimates": 0.005, "shape": 0.05}
FOR_ITS_REGION = 0.1
FOR_GENERAL_ATTRIBUTES = {"whole": 0.1, "face": 0.15, "head": 0.1, "skin_colour": 0.03, "hair_colour": 0.03}


def sources(attribute: attributes.Attribute) -> dict[str, float]:
    """The blocks of features that may correct an attribute, and each one's usual share of the error."""
    general = FOR_GENERAL_ATTRIBUTES if attribute in attributes.GENERAL else {}
    return FOR_EVERY_ATTRIBUTE | {attribute.region: FOR_ITS_REGION} | general


@dataclass(frozen=True)
class Correction:
    """From the prior's estimates of any face to the crowd's rating. The defaults change nothing.

    The fields are of one attribute, or arrays whose last axis runs over attributes.
    """

    weights: Floats
    literal_share: float = 0
    offset: float = 0
    usual_variance: float = 1
    """The prior's, on the labelled faces' photos."""
    variance: float = 1
    """The corrected estimate's, for an unlabelled face in a photo like theirs."""

    def __call__(self, judged: Belief, literal: Belief, features: Floats) -> Belief:
        start = judged.towards(literal, self.literal_share)
        return Belief(
            self.offset + start.mean + features @ self.weights,
            _photo_variance(start.variance, self.usual_variance, self.variance),
        )


@dataclass(frozen=True)
class Refinement:
    correction: Correction
    slope: float
    held_out: float
    """The share of labels that each face's photos and the other faces' labels predict rightly."""
    faces: Ints
    labelled: Belief
    """The ratings of those faces, from their photos and labels together."""


@dataclass(frozen=True)
class _Labels:
    """The decided labels, with the faces that they name numbered from 0 and the winner on the left."""

    faces: Ints
    wins: Comparisons
    slope: float

    @classmethod
    def of(cls, labels: Comparisons) -> "_Labels":
        winner, loser, weight = bradley_terry.decided(labels)
        faces, ends = np.unique([winner, loser], return_inverse=True)
        winner, loser = ends.reshape(2, -1)
        wins = Comparisons(winner, loser, np.ones_like(winner), np.zeros_like(winner), weight)
        # Without a prior, so that the unit is the deviation between the labelled people.
        return cls(faces, wins, bradley_terry.estimate_slope(wins, len(faces)))

    def posterior(self, prior: Belief) -> Belief:
        sd = np.sqrt(prior.variance)
        fit = bradley_terry.fit(
            self.wins, len(self.faces), prior_mean=prior.mean, prior_sd=sd, slope=self.slope
        )
        return Belief(fit.mean, fit.sd**2)

    def observations(self, prior: Belief) -> Belief:
        """What the labels alone say of each face: the posterior divided by the prior."""
        posterior = self.posterior(prior)
        noise = 1 / np.maximum(1 / posterior.variance - 1 / prior.variance, _LEAST_PRECISION)
        return Belief(posterior.mean + (posterior.mean - prior.mean) * noise / prior.variance, noise)

    def share_predicted_by(self, ratings: Floats) -> float:
        right = 0.5 + 0.5 * np.sign(ratings[self.wins.left] - ratings[self.wins.right])
        return float(np.average(right, weights=self.wins.weight))


_LEAST_PRECISION = 1e-3
_SHARES = np.linspace(0, 1, 6)


def refine(
    comparisons: Comparisons,
    judged: Belief,
    literal: Belief,
    blocks: Sequence[tuple[Floats, float]],
    settings: Settings = DEFAULTS,
) -> Refinement:
    """From the prior's two estimates of every face. `blocks` pairs features with their share in `sources`."""
    labels = _Labels.of(comparisons)
    judged, literal = judged.select(labels.faces), literal.select(labels.faces)
    share = _literal_share(labels, judged, literal, settings)
    start = judged.towards(literal, share)
    level, usual = float(start.mean.mean()), float(start.variance.mean())
    centred = start.mean - level
    columns = [block[labels.faces].astype(float) for block, _ in blocks]
    medians = usual * np.array([*(each for _, each in blocks), settings.residual_share])

    observed = labels.observations(Belief(centred, start.variance + settings.widening))
    design = [column - column.mean(axis=0) for column in columns]
    fit = regress(design, observed.mean - centred, observed.variance, medians, settings.spread)
    error = _remaining_error(observed, centred, centred + fit.left_out, usual, settings)
    from_others = Belief(centred + fit.left_out, _photo_variance(start.variance, usual, error))

    # Labels give only differences. Many labelled people set the origin, and a few leave it to the prior.
    origin = level * _say_of_prior(len(labels.faces), settings)
    offset = origin - level - float(np.hstack(columns).mean(axis=0) @ fit.weights)
    final = labels.posterior(from_others)
    return Refinement(
        Correction(fit.weights, share, offset, usual, error),
        labels.slope,
        labels.share_predicted_by(from_others.mean),
        labels.faces,
        Belief(final.mean + origin, final.variance),
    )


def _literal_share(labels: _Labels, judged: Belief, literal: Belief, settings: Settings) -> float:
    """The posterior mean of how far the crowd's meaning lies from the judged estimate to the literal one."""
    observed = labels.observations(Belief(np.zeros_like(judged.mean), np.ones_like(judged.mean)))
    starts = judged.towards(literal, _SHARES[:, None])
    variance = starts.variance + observed.variance
    errors = observed.mean - starts.mean + starts.mean.mean(axis=1, keepdims=True)
    log_likelihood = -0.5 * (errors**2 / variance + np.log(variance)).sum(axis=1)
    odds = np.where(_SHARES > 0, settings.odds_of_literal / (len(_SHARES) - 1), 1)
    return float(special.softmax(log_likelihood + special.xlogy(1, odds)) @ _SHARES)


def _remaining_error(
    observed: Belief, before: Floats, after: Floats, usual: float, settings: Settings
) -> float:
    """The variance of the errors of `after`, the corrected estimates, beyond the labels' own noise."""
    information = usual / (usual + observed.variance)

    def excess(estimate: Floats) -> float:
        total = information**2 @ ((observed.mean - estimate) ** 2 - observed.variance)
        return float(
            (total + settings.imagined_faces * usual) / (information @ information + settings.imagined_faces)
        )

    # Labelled faces may be ones that the prior was fitted to, so a few cannot vouch for it.
    cautious = usual - max(excess(before) - excess(after), 0)
    say = _say_of_prior(information.sum(), settings)
    return max(excess(after), say * cautious + (1 - say) * excess(after), settings.least_variance)


def _say_of_prior(faces: float, settings: Settings) -> float:
    return settings.few_faces**2 / (settings.few_faces**2 + faces**2)


def _photo_variance(prior_variance: Floats, usual: Floats | float, refined: Floats | float) -> Floats:
    """A photo worse than the labelled ones keeps its extra error. A better one gains in proportion."""
    return np.maximum(refined + prior_variance - usual, refined * np.minimum(prior_variance / usual, 1))
