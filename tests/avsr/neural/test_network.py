import numpy as np
import pytest

from avsr.hmm.emissions import log_likelihoods
from avsr.neural.model import SCORE_SCALE, Encoder, as_gaussians
from avsr.neural.training import (
    REACHES,
    WIDTH,
    Example,
    Parameters,
    Task,
    initial_parameters,
    loss_gradients,
    train_network,
)

PHONES = np.array([0, 1, 0, 2])


def test_the_gradients_are_the_losss():
    rng = np.random.default_rng(0)
    layers, states, phones = initial_parameters(3, PHONES, rng)
    parameters = Parameters([layer.astype(float) for layer in layers], 20.0 * states, 20.0 * phones)
    data = PHONES, rng.normal(size=(12, 3)), rng.integers(-1, 4, 12), rng.random((len(REACHES), 12, WIDTH)) > 0.2
    _, gradients = loss_gradients(parameters, *data)
    for array, gradient in zip(parameters.arrays(), gradients.arrays(), strict=True):
        step, losses = 1e-4 * gradient / np.linalg.norm(gradient), []
        for move in (1, -2, 1):
            array += move * step
            losses.append(loss_gradients(parameters, *data)[0])
        assert losses[0] - losses[1] == pytest.approx(2 * np.vdot(gradient, step), rel=0.02)


@pytest.fixture(scope="module")
def learnt():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 30, (4, 5))
    labels = [np.repeat(rng.permutation(4), 8) for _ in range(40)]
    examples = [Example((centres[own] + rng.normal(0, 10, (32, 5))).astype(np.float32), own, (0, 31)) for own in labels]
    members, heads = zip(*(train_network(Task(PHONES, 1, 10), seed, examples[1:]) for seed in (0, 1)), strict=True)
    return Encoder(members, 1), heads, examples[0]


def test_it_tells_the_states_of_an_unseen_example(learnt):
    encoder, heads, unseen = learnt
    assert np.mean(log_likelihoods(as_gaussians(heads), encoder(unseen.frames)).argmax(axis=1) == unseen.labels) > 0.9


def test_the_gaussians_score_as_the_networks_mean_output_does(learnt):
    encoder, heads, unseen = learnt
    values = encoder(unseen.frames)
    outputs = np.mean([head(own) for head, own in zip(heads, np.hsplit(values[:, :-1], 2), strict=True)], axis=0)
    gaps = log_likelihoods(as_gaussians(heads), values) - SCORE_SCALE * outputs
    assert np.ptp(gaps, axis=1).max() < 0.01 < np.ptp(outputs, axis=1).min()


def test_states_are_told_apart_though_each_update_sees_only_a_sample_of_them(monkeypatch):
    monkeypatch.setattr("avsr.neural.training.RIVALS", 8)
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 3, (100, 12))
    labels = [np.repeat(rng.integers(100, size=4), 16) for _ in range(300)]
    examples = [Example((centres[own] + rng.normal(size=(64, 12))).astype(np.float32), own, (0, 63)) for own in labels]
    layers, head = train_network(Task(np.arange(100), 1, 3), 0, examples[10:])
    found = [head(Encoder((layers,), 1)(one.frames)[:, :-1]).argmax(axis=1) for one in examples[:10]]
    assert np.mean(np.array(found) == labels[:10]) > 0.9
