import numpy as np
import pytest

from semface_core.saan import cues, filming, recipe
from semface_core.saan.aggregator import aggregator_for, read_aggregator
from semface_core.saan.calibration import Strangers
from semface_core.saan.footage import SHOT_FRAMES, Footage, aligned_people, photos_by_person
from semface_core.saan.network import Architecture
from semface_core.saan.training import Schedule, Trainer
from semface_core.vision.embedder import embedder_for
from tests import needs

SMALL = Architecture(depth=1, width=16, hidden=16)


def noisy_footage(people=80):
    """The first cue tells how noisy a frame is."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), 3)
    measured = rng.normal(size=(len(person), 1 + 2 * SHOT_FRAMES, cues.CUES)).astype("f")
    measured[:, 0, 0] = 2
    noise = rng.normal(size=(*measured.shape[:2], 16)) * np.exp(-measured[..., :1])
    return Footage(person, (rng.normal(size=(people, 1, 16))[person] + noise).astype("f"), measured)


def test_training_beats_the_average_on_unseen_people_and_the_file_keeps_it(tmp_path):
    footage, schedule = (
        noisy_footage(),
        Schedule(steps=80, people_per_batch=16, lengths=(6,), learning_rate=0.02),
    )
    outcome = recipe.train(footage, SMALL, schedule, 6, np.random.default_rng(0))
    assert outcome.icpg > 0.05
    assert outcome.saan.tar > outcome.average.tar + 0.1
    (tmp_path / "saan").write_bytes(outcome.aggregator.dump())
    stored, track = read_aggregator(tmp_path / "saan"), (footage.features[0], footage.cues[0])
    assert stored.pool(*track)[0] == pytest.approx(outcome.aggregator.pool(*track)[0])
    assert stored.calibration.gallery == outcome.aggregator.calibration.gallery


def test_training_stops_when_icpg_stalls_and_returns_to_the_best_check():
    rng, checks = np.random.default_rng(0), []
    trainer = Trainer(
        *recipe.split(noisy_footage(), rng), SMALL, rng, lambda step, loss, icpg: checks.append(icpg)
    )
    best = trainer.train_single(Schedule(500, 4, (4,), learning_rate=0.5, check_every=2, patience=3))
    assert len(checks) == np.argmax(checks) + 4 < 250
    assert best == max(checks) == pytest.approx(trainer.icpg())


def test_tracks_keep_to_the_photos_asked_for_but_for_a_few_strays():
    photo_numbers = np.broadcast_to(np.arange(300.0)[:, None, None], (300, 1 + SHOT_FRAMES, 1))
    footage = Footage(np.repeat(np.arange(100), 3), photo_numbers, photo_numbers)
    tracks = footage.tracks(np.arange(100), 32, np.random.default_rng(0), slice(1, None))
    photos = tracks.features[..., 0].astype(int)
    own = photos // 3 == tracks.people[:, None]
    assert 0.85 < own.mean() < 0.95
    assert (photos[own] % 3 == 0).mean() < 0.002


def test_a_shot_changes_smoothly():
    rng = np.random.default_rng(0)
    scene = np.kron(rng.integers(0, 255, (10, 10, 3)), np.ones((15, 15, 1))).astype(np.uint8)
    shots = np.array([[cues.pattern(frame) for frame in filming.film(scene, 6, rng)] for _ in range(20)])
    assert np.vecdot(shots[:, 2], shots[:, 3]).mean() > np.vecdot(shots[:, 0], shots[:, 5]).mean() + 0.05


def test_the_shipped_network_prefers_clear_frames_and_passes_over_a_stranger():
    embedder = embedder_for("base")
    photos = [each for each in photos_by_person(needs.data("lfw/test")) if len(each) >= 6][:4]
    people = list(aligned_people(photos, embedder, print))
    weights = []
    for own, other in zip(people, people[::-1], strict=True):
        frames = [*own[:4], filming.record(own[4], 14, 0.5, 30), other[0]]
        measured = np.array(list(map(cues.measure, frames)))
        weights.append(aggregator_for("base").pool(embedder.embed(frames), measured)[1])
    *clear, blurred, stranger = np.mean(weights, axis=0)
    assert max(blurred, stranger) < np.mean(clear) / 3


def test_the_fitted_tail_extends_to_rates_beyond_the_sample():
    fitted = Strangers.fit(np.tanh(np.random.default_rng(0).normal(1.2, 0.15, 10**6)))
    assert fitted.reached_by(1e-7) == pytest.approx(np.tanh(1.2 + 0.15 * 5.199), abs=0.002)
