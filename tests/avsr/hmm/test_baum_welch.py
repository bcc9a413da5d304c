from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avsr.blocks import LocalBlocks
from avsr.corpus.grammar import word_loop
from avsr.errors import AvsrError
from avsr.hmm.baum_welch import Transcribed, expect, grow, initial_model, maximise, reestimate
from avsr.hmm.emissions import Batch
from avsr.hmm.flat_start import even_labels
from avsr.hmm.mixtures import SHRINKAGE, split
from avsr.hmm.model import Hmm, whole_words
from avsr.hmm.network import compile_network, transcript
from avsr.hmm.viterbi import decode
from tests.support.models import random_hmm, random_mixtures, speak

STATES = {"a": 3, "b": 3, "c": 4}
TOPOLOGY = whole_words(STATES)


def corpus(seed, size=60):
    rng = np.random.default_rng(seed)
    truth = random_hmm(rng, STATES, dims=6, spread=2)
    texts = [tuple(rng.choice(list(STATES), 3).tolist()) for _ in range(size)]
    return texts, [speak(rng, truth, ["sil", *words, "sil"]) for words in texts]


def block(texts, utterances, topology=TOPOLOGY):
    labels = np.concatenate([even_labels(topology, *pair) for pair in zip(texts, utterances, strict=True)])
    return Transcribed(Batch.of(utterances), compile_network(topology, [transcript(words) for words in texts]), labels)


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.sampled_from([0, SHRINKAGE]))
def test_likelihood_rises_at_every_step(seed, shrinkage):
    blocks = LocalBlocks([block(*corpus(seed))])
    hmm = initial_model(TOPOLOGY, blocks)
    for components in (1, 2):
        hmm, likelihoods = Hmm(hmm.topology, (split(hmm.streams[0], components),)), []
        for _ in range(5):
            statistics = blocks.total(partial(expect, hmm))
            hmm = maximise(hmm, statistics, shrinkage=shrinkage)
            likelihoods.append(statistics.log_likelihood)
        assert (np.diff(likelihoods) > 0).all()


def test_a_flat_start_learns_to_recognise_new_utterances():
    texts, utterances = corpus(1, 130)
    blocks = LocalBlocks([block(texts[:100], utterances[:100])])
    hmm = grow(reestimate(initial_model(TOPOLOGY, blocks), blocks, 8), blocks, 3)
    found = decode(hmm, compile_network(TOPOLOGY, [word_loop(STATES)]), Batch.of(utterances[100:]))
    assert hmm.streams[0].weights.shape[1] == 3
    assert sum(one.text == words for one, words in zip(found, texts[100:], strict=True)) >= 24  # chance is one


def test_statistics_add():
    texts, utterances = corpus(2)
    hmm = random_hmm(np.random.default_rng(0), STATES, dims=6)
    whole = expect(hmm, block(texts, utterances))
    parts = expect(hmm, block(texts[:20], utterances[:20])) + expect(hmm, block(texts[20:], utterances[20:]))
    assert parts.log_likelihood == pytest.approx(whole.log_likelihood)
    np.testing.assert_allclose(parts.streams[0].squares, whole.streams[0].squares)
    np.testing.assert_allclose(parts.arc_counts, whole.arc_counts)


def test_a_starved_word_and_a_constant_feature_give_no_nan():
    texts, utterances = corpus(3, 2)
    topology = whole_words(STATES | {"unseen": 5})
    utterances = [np.column_stack([frames, np.full((len(frames), 2), [0, 7])]) for frames in utterances]
    blocks = LocalBlocks([block(texts, utterances, topology)])
    hmm = grow(reestimate(initial_model(topology, blocks), blocks, 3), blocks, 16)
    assert np.isfinite(hmm.streams[0].log_constants()).all() and np.isfinite(hmm.streams[0].means).all()
    assert np.isfinite(np.log(hmm.topology.probabilities)).all()
    found = decode(hmm, compile_network(topology, [word_loop([*STATES, "unseen"])]), Batch.of(utterances))
    assert [one.text for one in found] == texts


def test_absent_frames_are_not_learnt_from():
    data, hmm = block(*corpus(4)), random_hmm(np.random.default_rng(0), STATES, dims=6)
    data.batch.presence[::3] = 0
    before = expect(hmm, data)
    data.batch.features[::3] = 1e4
    np.testing.assert_array_equal(expect(hmm, data).streams[0].sums, before.streams[0].sums)


def test_training_on_nothing_says_so():
    blocks = LocalBlocks([block([("a", "b")], [np.ones((2, 6))])])
    with pytest.raises(AvsrError, match="too short"):
        reestimate(initial_model(TOPOLOGY, blocks), blocks, 1)


def test_splitting_moves_the_heaviest_component_a_fifth_of_a_deviation_each_way():
    one = random_mixtures(np.random.default_rng(0), 4, components=1)
    two = split(one, 2)
    np.testing.assert_allclose(two.weights, 0.5)
    np.testing.assert_allclose(two.means.mean(axis=1), one.means[:, 0], atol=1e-6)
    np.testing.assert_allclose(np.abs(two.means - one.means), 0.2 * np.sqrt(two.variances), atol=1e-6)
