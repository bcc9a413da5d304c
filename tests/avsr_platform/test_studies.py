"""Searches and test conditions on a synthetic corpus, on this process's threads."""

from dataclasses import replace

import pytest

from avsr.corpus.manifest import read_manifest, write_manifest
from avsr.corpus.synthetic.generator import generate
from avsr.errors import AvsrError
from avsr_platform.preparation import prepare
from avsr_platform.search import search_here
from avsr_platform.store import Store
from avsr_platform.sweep import evaluate
from tests.support.findings import experiment_from


@pytest.fixture(scope="module")
def study(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")

    def run(text, split="test", corpus=small_corpus):
        experiment = experiment_from(folder, "gaussians = 2\n" + text)
        prepared = prepare(experiment, read_manifest(corpus), None, Store(folder / "store"), cluster=None)
        search_here(prepared.searches, prepared.lab)
        return [one for one in evaluate(prepared, lambda: prepared.lab)[0] if one.place["split"] == split]

    run.store = folder / "store"
    return run


def test_optuna_tries_distinct_points_chooses_the_best_and_repeats_itself(study):
    text = 'method = "optuna"\ntrials = 5\ntrain = "F"\nsearch = { P = [2, 4, 10, 20], J = [0, 1, 2] }'
    first, second = ({(one.settings["P"], one.settings["J"]): one for one in study(text, "heldout")} for _ in "12")
    assert len(first) == 5
    assert first.keys() == second.keys()
    assert [one.errors.wer for one in first.values() if one.place["chosen"]] == [
        min(one.errors.wer for one in first.values())
    ]


def test_a_model_is_trained_once_however_many_tests_use_it(study):
    study('train = "F"\ntest = "R"')
    before = set(study.store.glob("stages/model/*"))
    study('train = "F"\nP = 11\ntest = ["F", "R", "R\'", "F50+R\'50"]\nlambda = [1, 100]\npenalty = [0, 5]')
    assert len(set(study.store.glob("stages/model/*")) - before) == 1


def test_an_unmatched_view_fails_and_regression_recovers(study):
    matched, unmatched, regressed = (one.errors.wer for one in study('P = 10\ntrain = "F"\ntest = ["F", "R", "R\'"]'))
    assert max(matched, regressed) + 20 < unmatched


def test_a_turning_head_is_read_nearly_as_well_as_a_still_one(study, tmp_path):
    corpus = generate(tmp_path, talkers=2, utterances=72, cameras=("frontal", "right", "turning"))
    text = 'P = 10\ntrain = "F"\n[[study]]\nname = "still"\n[[study]]\nname = "turning"\ncamera = "turning"\n'
    still, unread, read = (one.errors.wer for one in study(text + "turns = [false, true]", corpus=corpus))
    assert read - still < (unread - still) / 2


def test_a_camera_that_is_only_tested_needs_no_training_rows(study, small_corpus, tmp_path):
    corpus = read_manifest(small_corpus)
    rows = [
        replace(row, media=row.media | {"new": row.media["right"]}) if row.split != "train" else row
        for row in corpus.utterances
    ]
    write_manifest(tmp_path / "corpus.csv", rows, {**corpus.streams, "new": "auto"})
    text = 'P = 10\ntrain = "F"\ncamera = "new"\nturns = [false, true]'
    unread, read = study(text, corpus=tmp_path / "corpus.csv")
    assert read.errors.wer + 20 < unread.errors.wer
    with pytest.raises(AvsrError, match='no training utterance has a usable "new"'):
        study('train = "new"', corpus=tmp_path / "corpus.csv")


def test_a_lost_stream_leaves_the_other_to_decide(study):
    lost, weighted = (
        [one.hypotheses for one in study(f'train = "A&F"\n{text}')]
        for text in ('test = ["A", "F"]\nweights = [0.5, 0.5]', "weights = [[1, 0], [0, 1]]")
    )
    assert lost[0] == weighted[0] != weighted[1]
    assert len(lost[1]) == len(weighted[1]) and all(lost[1])


@pytest.mark.parametrize(
    "text",
    [
        'train = "A"\nsnr_db = ["clean", 0]',
        'train = "A"\nnoise = "babble"\nsnr_db = [30, -5]',
        'train = "A"\nmute = [0, 0.4]',
        'train = "F"\nP = 10\ncover = [0, 0.4]',
    ],
)
def test_a_harder_condition_makes_more_errors(study, text):
    easy, hard = study(text)
    assert easy.errors.wer + 10 < hard.errors.wer


def test_training_in_noise_helps_in_noise(study):
    clean, noisy = study('train = "A"\nsnr_db = 5\ntrain_noise = [false, true]')
    assert noisy.errors.wer + 10 < clean.errors.wer


def test_folds_are_pooled_and_adaptation_changes_what_is_heard(study):
    results = study('protocol = "held-out-speakers"\ntrain = "F"\nP = 10\nadapt = [false, true]')
    plain, adapted = (one for one in results if not one.place["fold"])
    assert len(plain.utterances) == 48
    assert len(plain.by_speaker()) == 2
    assert adapted.hypotheses != plain.hypotheses
