"""From a folder of people to a calibrated aggregator: all that `train_saan` does."""

from dataclasses import dataclass, replace

import numpy as np

from semface_core.errors import RefusedInputError
from semface_core.saan.aggregator import Aggregator
from semface_core.saan.calibration import Calibration, Strangers
from semface_core.saan.footage import SHOT_FRAMES, Footage
from semface_core.saan.measures import Recognition, recognition
from semface_core.saan.network import Architecture, Saan
from semface_core.saan.space import Space
from semface_core.saan.training import Report, Schedule, Trainer
from semface_core.types import Floats, Ints
from semface_core.vision.packs import unit

FEWEST_PEOPLE = 50
_MOST_CALIBRATED = 2000


@dataclass(frozen=True)
class Outcome:
    """The figures are for the people who were held out of training."""

    aggregator: Aggregator
    icpg: float
    saan: Recognition
    average: Recognition


def require_people(count: int) -> None:
    if count < FEWEST_PEOPLE:
        raise RefusedInputError(
            f"Training needs at least {FEWEST_PEOPLE} people, each in a subfolder with two or more photos of "
            f"their face. This folder has {count}."
        )


def split(footage: Footage, rng: np.random.Generator) -> tuple[Footage, Footage]:
    """Four people in five to train on, and the rest to validate on."""
    require_people(footage.people)
    order = rng.permutation(footage.people)
    return footage.of(order[footage.people // 5 :]), footage.of(order[: footage.people // 5])


def train(
    footage: Footage,
    architecture: Architecture,
    schedule: Schedule,
    multi_identity_steps: int,
    rng: np.random.Generator,
    report: Report = lambda *_: None,
) -> Outcome:
    training, validation = split(footage, rng)
    frames = training.features.reshape(-1, training.features.shape[2])
    space = Space.fit(frames, np.repeat(training.person, training.features.shape[1]))
    trainer = Trainer(training, validation, architecture, rng, report)
    icpg = trainer.train_single(schedule)
    if multi_identity_steps:
        threshold = _frame_tail(validation, Space.plain(), rng).reached_by(1e-2)
        icpg = trainer.train_multi(replace(schedule, steps=multi_identity_steps), threshold)
    network = trainer.network

    probes = validation.tracks(np.tile(np.arange(validation.people), 8), 8, rng, slice(1, None))
    gallery = unit(validation.features[validation.first_photo, 0])
    templates = unit(network.pool(probes.features, probes.cues)[0])
    calibration = Calibration(
        _gallery_tail(footage, network, rng),
        space,
        _frame_tail(validation, space, rng),
        _track_tail(validation, network, space, rng),
    )
    return Outcome(
        Aggregator(calibration, network.to_arrays()),
        icpg,
        recognition(templates, probes.people, gallery),
        recognition(unit(probes.features.mean(axis=1)), probes.people, gallery),
    )


def _shots(footage: Footage, rng: np.random.Generator) -> tuple[Floats, Floats, Ints]:
    """The features, cues and person of shots drawn at random."""
    photos = rng.integers(0, len(footage.person), (_MOST_CALIBRATED, 1))
    frames = 1 + SHOT_FRAMES * rng.integers(0, footage.shots, photos.shape) + np.arange(SHOT_FRAMES)
    return footage.features[photos, frames], footage.cues[photos, frames], footage.person[photos[:, 0]]


def _strangers(first: Floats, first_people: Ints, second: Floats, second_people: Ints) -> Strangers:
    return Strangers.fit((first @ second.T)[first_people[:, None] != second_people])


def _frame_tail(footage: Footage, space: Space, rng: np.random.Generator) -> Strangers:
    features, _, people = _shots(footage, rng)
    return _strangers(space.project(features[:, 0]), people, space.project(features[:, -1]), people)


def _track_tail(footage: Footage, network: Saan, space: Space, rng: np.random.Generator) -> Strangers:
    features, cues, people = _shots(footage, rng)
    templates = space.project(network.pool(features, cues)[0])
    return _strangers(templates, people, templates, people)


def _gallery_tail(footage: Footage, network: Saan, rng: np.random.Generator) -> Strangers:
    """On everyone, because a far tail needs many pairs and the plain cosine is not fitted to anyone."""
    features, cues, people = _shots(footage, rng)
    photos = rng.permutation(len(footage.person))[: 2 * _MOST_CALIBRATED]
    templates = unit(network.pool(features, cues)[0])
    return _strangers(templates, people, unit(footage.features[photos, 0]), footage.person[photos])
