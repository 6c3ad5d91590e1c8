"""Fit the witness model to people who were described from one photo and are searched for by another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from semface_core.attributes import GENERAL_KEYS, KEYS
from semface_core.fitting.london import rows_of
from semface_core.search import picks
from semface_core.search.bayes import Weigher
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.search.model import WitnessModel
from semface_core.search.phrases import Phrases
from semface_core.search.probe import WIDTH, Noise
from semface_core.search.testimony import Screen, Testimony
from semface_core.types import Floats
from semface_core.words.evidence import StatementModel
from semface_core.words.reading import read

PLAIN_QUESTIONS = (*GENERAL_KEYS, "facial_hair", "forehead_hair", "spectacles")
PLACES = ("first", "second", "third", "fourth", "fifth")
PLAIN_TAILS, INNER_TAILS = 4.0, 10.0
"""Hair and glasses change, and one plain answer can be quite wrong. Inner features err almost normally."""
LEAST_LIKENESS = 0.05
"""Training screens are of one sex and age, so they cannot show that a difference in those counts."""
LIKENESS_PENALTY = 10.0
"""Draws each attribute's weight towards their mean."""


@dataclass(frozen=True)
class Rehearsal:
    """Each witness saw the person in their row. Ratings and phrases are from fits without that person."""

    witnesses: Sequence[Testimony]
    gallery: Faces
    """Another photo of each person."""
    described: Faces
    """The photos that the witnesses saw, which are also those on their screens."""
    error_correlation: Floats


def rehearse(
    labels: Path, gallery: Faces, models: Sequence[StatementModel], described: Faces, errors: Floats
) -> Rehearsal:
    """`models` has one for each face of `gallery`. An id is a row of descriptions.csv."""
    rows = rows_of(labels / "descriptions.csv")
    person = {row["path"]: number for number, row in enumerate(rows)}
    screens: dict[str, dict[str, int]] = {}
    for row in rows_of(labels / "screens.csv"):
        screens.setdefault(row["screen"], {})[row["position"]] = person[row["path"]]
    picked = {person[row["path"]]: row for row in rows_of(labels / "picks.csv")}

    witnesses = {}
    for number, model in zip(gallery.ids.tolist(), models, strict=True):
        row, shown = rows[number], screens[picked[number]["screen"]]
        screen = Screen(tuple(shown.values()), tuple(shown[picked[number][place]] for place in PLACES))
        plain = {key: float(row[key]) for key in PLAIN_QUESTIONS}
        witness = Testimony(statement=read(row["statement"]), descriptors=plain, screens=[screen])
        if described.contains(screen.shown).all():
            witnesses[number] = replace(witness, pinned_words=witness.weighed_by(model))
    return Rehearsal(list(witnesses.values()), gallery.of(list(witnesses)), described, errors)


def fit(rehearsal: Rehearsal, centre: Floats, unit: Floats) -> WitnessModel:
    ones = np.array(1.0)
    tails = np.where(np.isin(KEYS, PLAIN_QUESTIONS), PLAIN_TAILS, INNER_TAILS)
    model = WitnessModel(centre, unit, tails, np.zeros(WIDTH), ones, ones, ones)
    return fit_weights(rehearsal, fit_likeness(rehearsal, model))


def fit_likeness(rehearsal: Rehearsal, model: WitnessModel) -> WitnessModel:
    """The weights under which the picks are likeliest, given the target's other photo."""
    screens = [witness.screens[0] for witness in rehearsal.witnesses]
    count = len(screens[0].picked)
    shown = [picks.picks_first(screen, rehearsal.described)[0] for screen in screens]

    def likeness(weights: Floats) -> Floats:
        unit = replace(model, likeness_by_attribute=weights[:-1], likeness_by_look=weights[-1])
        return np.hstack(
            [
                picks.likeness(faces, rehearsal.gallery.select(slice(n, n + 1)), unit)
                for n, faces in enumerate(shown)
            ]
        )

    # Likeness is linear in the weights.
    basis = np.stack([likeness(weights) for weights in np.eye(WIDTH + 1)], axis=-1).astype(float)

    def surprise(weights: Floats) -> float:
        return (
            LIKENESS_PENALTY * WIDTH * weights[:-1].var() / 2 - picks.log_ratio(basis @ weights, count).sum()
        )

    weights = minimize(
        surprise, np.full(WIDTH + 1, 0.3), bounds=[(LEAST_LIKENESS, None)] * (WIDTH + 1), tol=1e-6
    ).x
    return replace(model, likeness_by_attribute=weights[:-1], likeness_by_look=weights[-1])


def fit_weights(rehearsal: Rehearsal, model: WitnessModel) -> WitnessModel:
    """The weights of the three kinds of evidence under which the targets are likeliest.

    They are then divided by recall's. These witnesses forgot nothing, so a real one earns less trust.
    """
    gallery = rehearsal.gallery.filled()
    weigher = Weigher(
        rehearsal.described, Population.of(gallery, rehearsal.error_correlation), Noise.of_model(), model
    )
    scores = np.zeros((len(gallery), len(gallery), 3))
    is_shown = np.zeros(scores.shape[:2], bool)
    for n, witness in enumerate(rehearsal.witnesses):
        (screen,), phrases = witness.screens, Phrases([witness.words], model)
        shown, count = picks.picks_first(screen, rehearsal.described)
        scores[n, :, 0] = weigher.recall(weigher.memory(witness)).score(gallery)
        scores[n, :, 1] = phrases.score(gallery) if phrases.reasons else 0
        scores[n, :, 2] = picks.log_ratio(picks.likeness(shown, gallery, model), count)
        is_shown[n] = np.isin(gallery.ids, screen.shown)

    def surprise(weights: Floats) -> tuple[float, Floats]:
        # No real gallery holds its own reference faces.
        belief = log_softmax(np.where(is_shown, -np.inf, scores @ weights), axis=1)
        return -np.trace(belief), np.tensordot(np.exp(belief), scores, 2) - np.trace(scores)

    recall, phrase, likeness = minimize(surprise, [1, 0.5, 0.5], jac=True, bounds=[(0.01, 3)] * 3).x
    return replace(
        model, phrase_weight=np.array(phrase / recall), likeness_weight=np.array(likeness / recall)
    )
