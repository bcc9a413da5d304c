import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr.corpus.manifest import Corpus, Utterance
from avsr.errors import AvsrError
from avsr_platform.experiments.protocols import make_folds


def corpus_of(speakers, splits=("train", "train", "train", "heldout", "test")):
    rows = [
        Utterance(f"{s}_{n}", f"s{s}", split, ("one",), {}) for s in range(speakers) for n, split in enumerate(splits)
    ]
    return Corpus("corpus.csv", tuple(rows), {})


@given(
    st.sampled_from(["manifest", "speaker-dependent", "held-out-speakers", "k-fold"]),
    st.integers(2, 7),
    st.integers(2, 9),
    st.sampled_from(["heldout", "train"]),
)
def test_no_utterance_is_in_two_splits_of_a_fold_or_tested_twice(protocol, speakers, count, fourth):
    folds = make_folds(corpus_of(speakers, ("train", "train", "train", fourth, "test")), protocol, count).values()
    for fold in folds:
        ids = [row.id for rows in fold.values() for row in rows]
        assert all(fold.values())
        assert len(ids) == len(set(ids))
    tested = [row.id for fold in folds for row in fold["test"]]
    assert len(tested) == len(set(tested))


def speakers_in(fold, *splits):
    return {row.speaker for split in splits for row in fold[split]}


def test_a_held_out_speaker_is_neither_trained_nor_chosen_on():
    folds = make_folds(corpus_of(5), "held-out-speakers", 3).values()
    assert all(speakers_in(fold, "test").isdisjoint(speakers_in(fold, "train", "heldout")) for fold in folds)
    assert sum(len(fold["test"]) for fold in folds) == 25


def test_a_speaker_dependent_fold_has_one_speaker():
    folds = make_folds(corpus_of(3), "speaker-dependent", 5)
    assert {name: speakers_in(fold, *fold) for name, fold in folds.items()} == {f"s{n}": {f"s{n}"} for n in range(3)}


def test_one_speaker_cannot_be_held_out():
    with pytest.raises(AvsrError, match="two speakers or more"):
        make_folds(corpus_of(1), "held-out-speakers", 5)
