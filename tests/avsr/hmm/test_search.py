import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from avsr.corpus.grammar import Grammar, word_loop
from avsr.errors import AvsrError
from avsr.fusion.products import multi_stream
from avsr.hmm.emissions import Batch, log_likelihoods
from avsr.hmm.forward_backward import WIDEST_BEAM, forward_backward
from avsr.hmm.network import compile_network, transcript
from avsr.hmm.viterbi import UNALIGNED, align, decode
from tests.support.models import dense, enumerate_paths, plain_scores, random_hmm, random_mixtures, speak

seeds = st.integers(0, 2**32)
GRAMMARS = [
    word_loop(["a", "b"]),
    transcript(["b", "a"]),
    Grammar(((0, 1, "a"), (0, 1, "b"), (1, 2, "a")), frozenset({1, 2})),
]


@given(seeds, st.integers(1, 70), st.integers(1, 9), st.integers(1, 40))
def test_scores_equal_the_formula(seed, dims, components, frames):
    rng = np.random.default_rng(seed)
    mixtures = random_mixtures(rng, 5, dims=dims, components=components)
    features = rng.normal(0, 3, (frames, dims)).astype(np.float32)
    np.testing.assert_allclose(
        log_likelihoods(mixtures, features), plain_scores(mixtures, features), rtol=2e-6, atol=2e-6
    )


@given(seeds, st.sampled_from(GRAMMARS), st.integers(3, 5))
def test_search_equals_enumeration(seed, grammar, frames):
    rng = np.random.default_rng(seed)
    hmm = multi_stream([random_hmm(rng, {"a": 1, "b": 2}, dims=dims) for dims in (3, 2)])
    features, weights = rng.normal(size=(frames, 5)).astype(np.float32), rng.uniform(0.1, 1, 2)
    network, batch = compile_network(hmm.topology, [grammar]), Batch.of([features], streams=2)

    paths = enumerate_paths(hmm, grammar, features, weights=weights)
    total = logsumexp([score for score, _, _ in paths])
    expected = np.zeros((frames, len(hmm.topology.densities)))
    for score, _, states in paths:
        expected[range(frames), states] += np.exp(score - total)
    posteriors = forward_backward(hmm, network, batch, weights=weights)
    assert posteriors.log_likelihoods[0] == pytest.approx(total, abs=1e-4)
    np.testing.assert_allclose(dense(posteriors, *expected.shape), expected, atol=5e-4)
    leaving = np.bincount(hmm.topology.sources, posteriors.arc_counts)
    np.testing.assert_allclose(leaving, expected.sum(axis=0), atol=2e-3)
    assert align(hmm, network, batch, weights=weights).tolist() == max(paths)[2]

    score, words, _ = max(enumerate_paths(hmm, grammar, features, weights=weights, penalty=0.7))
    (hypothesis,) = decode(hmm, network, batch, weights=weights, penalty=0.7)
    assert (hypothesis.text, hypothesis.score) == (words, pytest.approx(score, abs=1e-4))


@given(seeds)
def test_utterances_in_a_batch_do_not_affect_each_other(seed):
    rng = np.random.default_rng(seed)
    hmm = random_hmm(rng, {"a": 3, "b": 4})
    texts = [list(rng.choice(["a", "b"], rng.integers(1, 5))) for _ in range(4)]
    utterances = [speak(rng, hmm, words) for words in texts]
    loop = compile_network(hmm.topology, [word_loop(["a", "b"])])
    assert decode(hmm, loop, Batch.of(utterances)) == [decode(hmm, loop, Batch.of([one]))[0] for one in utterances]

    def posteriors(texts, utterances):
        batch = Batch.of(utterances)
        found = forward_backward(hmm, compile_network(hmm.topology, [transcript(words) for words in texts]), batch)
        return dense(found, len(batch.features), len(hmm.topology.densities))

    alone = [posteriors([words], [frames]) for words, frames in zip(texts, utterances, strict=True)]
    np.testing.assert_array_equal(posteriors(texts, utterances), np.concatenate(alone))


def test_word_times_cover_the_words_and_not_the_pauses():
    rng = np.random.default_rng(0)
    hmm = random_hmm(rng, {"a": 3, "b": 3}, spread=30)
    parts = [speak(rng, hmm, [unit]) for unit in ("sil", "a", "sp", "b", "b", "sil")]
    ends = np.cumsum([len(part) for part in parts])
    (found,) = decode(hmm, compile_network(hmm.topology, [word_loop(["a", "b"])]), Batch.of([np.concatenate(parts)]))
    assert found.words == (("a", ends[0], ends[1]), ("b", ends[2], ends[3]), ("b", ends[3], ends[4]))


def test_an_utterance_too_short_for_its_transcript_is_marked_and_spoils_no_other():
    rng = np.random.default_rng(0)
    hmm = random_hmm(rng, {"a": 4})
    network, batch = compile_network(hmm.topology, [transcript(["a"])]), Batch.of([np.ones((n, 3)) for n in (3, 0, 4)])
    assert align(hmm, network, batch).tolist() == [UNALIGNED] * 3 + [0, 1, 2, 3]
    assert np.isfinite(forward_backward(hmm, network, batch).log_likelihoods).tolist() == [False, False, True]
    assert [found.text for found in decode(hmm, network, batch)] == [(), (), ("a",)]


@given(seeds)
def test_the_narrowest_beam_still_reaches_the_end_of_a_wrong_transcript(seed):
    rng = np.random.default_rng(seed)
    hmm = random_hmm(rng, {"a": 3, "b": 3}, spread=50)
    network, batch = compile_network(hmm.topology, [transcript("abab")]), Batch.of([speak(rng, hmm, "aaaa")])
    assert decode(hmm, network, batch, beam=0.1)[0].text == tuple("abab")
    for beam in (0.1, WIDEST_BEAM):
        posteriors = forward_backward(hmm, network, batch, beam=beam)
        np.testing.assert_allclose(np.bincount(posteriors.frames, posteriors.shares), 1, atol=1e-3)


def test_searches_that_outgrow_their_first_buffers_finish():
    rng = np.random.default_rng(0)
    hmm = random_hmm(rng, {f"w{i}": 2 for i in range(300)}, spread=0.1)
    network = compile_network(hmm.topology, [word_loop(hmm.topology.names[:-2])])
    batch = Batch.of([rng.normal(size=(n, 3)) for n in (5, 60)])
    assert (align(hmm, network, batch) != UNALIGNED).all()
    assert np.isfinite(forward_backward(hmm, network, batch).log_likelihoods).all()


def test_mistakes_are_named():
    hmm = random_hmm(np.random.default_rng(0), {"a": 1})
    with pytest.raises(AvsrError, match='no word "b"'):
        compile_network(hmm.topology, [transcript(["b"])])
    with pytest.raises(AvsrError, match="values per frame"):
        decode(hmm, compile_network(hmm.topology, [transcript(["a"])]), Batch.of([np.ones((4, 7))]))
