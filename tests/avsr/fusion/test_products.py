from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from avsr.corpus.grammar import word_loop
from avsr.fusion.equalisation import EVERY, equalising_factors, score_moments
from avsr.fusion.products import coupled, multi_stream
from avsr.hmm.emissions import Batch
from avsr.hmm.forward_backward import forward_backward
from avsr.hmm.network import compile_network
from avsr.hmm.viterbi import decode
from tests.support.models import paths_through, plain_scores, random_hmm, unit_sequences

seeds = st.integers(0, 2**32)
STATES = {"a": 2, "b": 3}
LOOP = word_loop(STATES)


def two_streams(seed, frames):
    rng = np.random.default_rng(seed)
    return [random_hmm(rng, STATES) for _ in "av"], rng.normal(size=(frames, 6)).astype(np.float32)


def best(hmm, features, weights):
    batch = Batch.of([features], streams=len(hmm.streams))
    return decode(hmm, compile_network(hmm.topology, [LOOP]), batch, weights=weights)[0]


def own_paths(model, names, features, weight):
    units, table = model.topology.units(), plain_scores(model.streams[0], features)
    for score, path in paths_through(units, names, len(features)):
        densities = [units[names[place]].densities[state, 0] for place, state in path]
        yield score + weight * table[range(len(path)), densities].sum(), np.array(path)


@given(seeds, st.integers(0, 2))
def test_coupled_equals_every_pair_of_paths_that_meet_at_word_boundaries(seed, drift):
    (audio, video), features = two_streams(seed, 5)
    pairs = [
        (a + v, tuple(name for name in names if name in STATES))
        for names in unit_sequences(LOOP, 5)
        for (a, heard), (v, seen) in product(
            own_paths(audio, names, features[:, :3], 0.3), own_paths(video, names, features[:, 3:], 0.7)
        )
        if (heard[:, 0] == seen[:, 0]).all() and np.abs(heard - seen).max() <= drift
    ]
    hmm = coupled([audio, video], drift=drift)
    found = best(hmm, features, (0.3, 0.7))
    assert (found.score, found.text) == (pytest.approx(max(pairs)[0], abs=1e-4), max(pairs)[1])
    network, batch = compile_network(hmm.topology, [LOOP]), Batch.of([features], streams=2)
    total = forward_backward(hmm, network, batch, weights=(0.3, 0.7)).log_likelihoods[0]
    assert total == pytest.approx(logsumexp([score for score, _ in pairs]), abs=1e-4)


@given(seeds)
def test_coupled_without_drift_is_the_two_stream_model_with_the_same_transitions(seed):
    (audio, video), features = two_streams(seed, 60)
    both = multi_stream([audio, video])
    products = audio.topology.probabilities * video.topology.probabilities
    both = replace(both, topology=replace(both.topology, probabilities=products))
    assert best(coupled([audio, video], drift=0), features, (0.4, 0.6)) == best(both, features, (0.4, 0.6))


@given(seeds)
def test_all_the_weight_on_one_stream_gives_that_streams_result(seed):
    (audio, video), features = two_streams(seed, 60)
    both = multi_stream([audio, video])
    assert best(both, features, (1, 0)) == best(audio, features[:, :3], None)
    assert best(both, features, (0, 1)) == best(both.stream(1), features[:, 3:], None)


@given(seeds, st.floats(-30, 30))
def test_shifting_a_streams_scores_changes_no_word(seed, shift):
    (audio, video), features = two_streams(seed, 60)
    shifted = replace(video, streams=(replace(video.streams[0], weights=video.streams[0].weights * np.exp(shift)),))
    before, after = (best(coupled([audio, one], drift=1), features, (0.5, 0.5)) for one in (video, shifted))
    assert after.words == before.words
    assert after.score == pytest.approx(before.score + 60 * 0.5 * shift, abs=1e-2)


def test_equalisation_gives_the_streams_one_spread():
    (audio, video), features = two_streams(0, 700)
    features[:, 3:] *= 4
    factors = equalising_factors(score_moments(multi_stream([audio, video]), Batch.of([features], streams=2)))
    heard, seen = (
        plain_scores(audio.streams[0], features[::EVERY, :3]),
        plain_scores(video.streams[0], features[::EVERY, 3:]),
    )
    assert factors[0] == 1
    assert (seen * factors[1]).std() == pytest.approx(heard.std(), rel=1e-4)
