import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr.hmm.baum_welch import accumulate, maximise
from avsr.hmm.convert import from_hmmlearn, to_hmmlearn
from avsr.hmm.emissions import Batch
from avsr.hmm.forward_backward import forward_backward
from avsr.hmm.model import Hmm, Topology, Unit
from avsr.hmm.network import compile_network, transcript
from avsr.hmm.viterbi import align, decode
from tests.support.models import dense, random_hmm


@given(st.integers(0, 2**32))
def test_hmmlearn_agrees_on_likelihoods_posteriors_paths_and_new_means(seed):
    rng = np.random.default_rng(seed)
    hmm = random_hmm(rng, {"word": 4}, dims=5, components=3)
    hmm.streams[0].means[4:] = 1000  # hmmlearn has no pauses, and lets any state end an utterance
    free = Unit(np.arange(4)[:, None], np.column_stack([rng.dirichlet(np.ones(4), 4), np.ones(4)]))
    hmm = Hmm(Topology.of(hmm.topology.units() | {"word": free}), hmm.streams)
    features = rng.normal(size=(200, 5)).astype(np.float32)
    network, batch = compile_network(hmm.topology, [transcript(["word"])]), Batch.of([features])
    oracle = to_hmmlearn(hmm)["word"]

    posteriors = forward_backward(hmm, network, batch)
    likelihood, expected = oracle.score_samples(features.astype(float))
    assert posteriors.log_likelihoods[0] == pytest.approx(likelihood, rel=1e-6)
    np.testing.assert_allclose(dense(posteriors, 200, 4), expected, atol=2e-4)
    score, path = oracle.decode(features.astype(float))
    assert decode(hmm, network, batch)[0].score == pytest.approx(score, rel=1e-6)
    assert align(hmm, network, batch).tolist() == path.tolist()

    statistics = accumulate(hmm, batch, posteriors)
    oracle.set_params(n_iter=1, params="mw").fit(features.astype(float))
    fed = statistics.streams[0].counts[:4] > 3
    updated = maximise(hmm, statistics).streams[0]
    np.testing.assert_allclose(updated.means[:4][fed], oracle.means_[fed], atol=3e-3)
    np.testing.assert_allclose(updated.weights[:4][fed], oracle.weights_[fed], atol=3e-3)


def test_models_survive_the_trip_to_hmmlearn_and_back():
    hmm = random_hmm(np.random.default_rng(0), {"a": 3, "b": 2})
    back = from_hmmlearn(to_hmmlearn(hmm), leave=0.25)
    assert back.topology.names == hmm.topology.names
    np.testing.assert_array_equal(back.topology.densities, hmm.topology.densities)
    np.testing.assert_array_equal(back.streams[0].means, hmm.streams[0].means)
    np.testing.assert_array_equal(back.streams[0].variances, hmm.streams[0].variances)
    before, after = hmm.topology.units()["a"].transitions, back.topology.units()["a"].transitions
    np.testing.assert_allclose(after, [*before[:2], [0, 0, 0.75, 0.25]])
