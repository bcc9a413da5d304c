from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from avsr.fusion.reliability import Evidence, Reliability, fit_coefficients
from avsr.fusion.snr import fit_snr_estimator, snr_examples
from avsr.fusion.weights import frame_weights


def test_the_sound_counts_for_less_while_it_is_drowned():
    rng, frames = np.random.default_rng(0), 1200
    labels, drowned = rng.integers(30, size=frames), np.arange(frames) // 200 % 2 == 1
    truth = np.eye(30)[labels]
    scores = [rng.normal(size=truth.shape) + truth * gain for gain in (np.where(drowned, 0, 6)[:, None], 2)]
    energy = np.where(drowned, 0, 5 * np.sin(np.arange(frames) / 6))[:, None]
    estimator = fit_snr_estimator([snr_examples(energy, 100, np.where(drowned, -30, 30))] * 20)
    assert np.mean((estimator(energy, 100) < 0) == drowned) > 0.95
    reliability = Reliability(100, (True, False), estimator)
    cues = reliability.cues([energy, energy], scores)
    fitted = replace(reliability, coefficients=fit_coefficients([Evidence(cues, np.stack(scores, 1), labels)]))
    shares = frame_weights((0.5, 0.5), fitted(cues))[:, 0]
    assert np.median(shares[drowned]) < 0.2 < 0.5 < np.median(shares[~drowned])


@given(arrays(np.float32, (6, 3), elements=st.sampled_from([0, 0.25, 1])), st.permutations([0, 0.3, 0.7]))
def test_the_streams_that_remain_share_the_whole_weight(presence, weights):
    shared = frame_weights(weights, presence)
    np.testing.assert_allclose(shared.sum(axis=1), presence.any(axis=1), atol=1e-6)
    assert not shared[presence == 0].any()
