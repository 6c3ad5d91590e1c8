import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from semface_core.saan import masks
from semface_core.saan.cues import CUES
from semface_core.saan.measures import recognition
from semface_core.saan.network import PAPER, AngularMargin, Architecture, Saan, positional_encoding
from semface_core.vision.packs import unit

ARCHITECTURES = [Architecture(), Architecture(component_wise=True), PAPER]


def scoring_network(architecture):
    torch.manual_seed(0)
    network = Saan(16, architecture)
    torch.nn.init.normal_(network.score.weight)
    return network.eval()


def track(frames):
    rng = np.random.default_rng(0)
    return rng.normal(size=(1, frames, 16)).astype("f"), rng.normal(size=(1, frames, CUES)).astype("f")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_untrained_network_averages(architecture):
    features, cues = track(5)
    assert Saan(16, architecture).pool(features, cues)[0] == pytest.approx(features.mean(axis=1), abs=1e-6)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("frames", [1, 7])
def test_the_template_is_a_weighted_sum_of_the_original_features_whatever_the_padding(architecture, frames):
    network, (features, cues) = scoring_network(architecture), track(10)
    with torch.no_grad():
        template, weights = network(
            torch.tensor(features), torch.tensor(cues), torch.arange(10)[None] < frames
        )
    assert weights.shape[2] == (16 if architecture.component_wise else 1)
    assert weights.sum(dim=1).numpy() == pytest.approx(1, abs=1e-5)
    assert not weights[:, frames:].any()
    assert template.numpy() == pytest.approx((features * weights.numpy()).sum(axis=1), abs=1e-5)
    assert template.numpy() == pytest.approx(
        network.pool(features[:, :frames], cues[:, :frames])[0], abs=1e-4
    )


def test_the_order_of_frames_matters():
    network, (features, cues) = scoring_network(PAPER), track(6)
    forwards = network.pool(features, cues)[1]
    backwards = network.pool(features[:, ::-1].copy(), cues[:, ::-1].copy())[1]
    assert np.abs(forwards - backwards[:, ::-1]).max() > 0.01


def test_positional_encoding_is_that_of_the_transformer():
    expected = [f(3 / 10000 ** (i / 8)) for i in range(0, 8, 2) for f in (math.sin, math.cos)]
    assert positional_encoding(4, 8)[3].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_network_survives_being_stored(architecture):
    network = scoring_network(architecture)
    assert Saan.from_arrays(network.to_arrays()).pool(*track(4))[0] == pytest.approx(
        network.pool(*track(4))[0]
    )


def test_the_margin_is_added_to_the_true_angle_only():
    template = 3 * torch.tensor([[math.cos(0.5), math.sin(0.5)]])
    true, other = 16 * math.cos(0.5 + 0.35), 16 * math.sin(0.5)
    loss = AngularMargin(torch.eye(2))(template, torch.tensor([0]))
    assert loss.item() == pytest.approx(math.log1p(math.exp(other - true)), rel=1e-4)


@given(st.integers(0, 10**6), st.integers(1, 30), st.floats(-1, 1))
def test_each_component_is_the_best_frame_left_and_all_that_are_paired_with_it(seed, frames, threshold):
    features = np.random.default_rng(seed).normal(size=(frames, 3))
    mask, quality = masks.threshold_mask(unit(features), threshold), np.linalg.norm(features, axis=1)
    labels = masks.greedy_components(mask, quality)
    rows, present = masks.padded_tracks(labels)
    for label in range(labels.max() + 1):
        left = labels >= label
        leader = np.where(left, quality, -1).argmax()
        assert np.array_equal(labels == label, mask[leader] & left)
        assert np.array_equal(rows[label, present[label]], np.flatnonzero(labels == label))


def test_the_two_ways_to_select_a_component():
    labels = np.array([1, 0, 1, 2, 1])
    assert list(masks.select_component(labels, "highest_norm")) == [1]
    assert list(masks.select_component(labels, "biggest")) == [0, 2, 4]


def test_teacher_forcing_decays_to_nothing_in_5000_steps():
    assert [masks.teacher_forcing(step) for step in (0, 2500, 5000, 9000)] == pytest.approx([1, 0.5, 0, 0])


def test_the_measures_agree_with_scikit_learn():
    from sklearn.metrics import roc_auc_score, roc_curve

    rng = np.random.default_rng(0)
    gallery, people = unit(rng.normal(size=(60, 8))), np.arange(120) % 60
    probes = unit(gallery[people] + rng.normal(0, 0.3, (120, 8)))
    same, scores = (people[:, None] == np.arange(60)).ravel(), (probes @ gallery.T).ravel()
    far, tar, _ = roc_curve(same, scores, drop_intermediate=False)
    measured = recognition(probes, people, gallery, far=0.01)
    assert measured.auc == pytest.approx(roc_auc_score(same, scores))
    assert measured.tar == pytest.approx(tar[far <= 0.01].max())
