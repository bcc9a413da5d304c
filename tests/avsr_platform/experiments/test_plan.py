"""Experiment files are read and checked with no media at all."""

import pytest

from avsr.corpus.lexicon import BUILT_IN
from avsr.errors import AvsrError
from avsr_platform.experiments import file
from avsr_platform.experiments.plan import Plan
from avsr_platform.experiments.views import name_views
from tests.support.findings import experiment_from
from tests.support.replicas import DIGITS

TWO_CAMERAS = {name: name for name in ("audio", "frontal", "right")}


def plan(experiment, streams=TWO_CAMERAS):
    return Plan(experiment, name_views(streams, experiment.views), DIGITS, BUILT_IN, {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gausians = 4", 'unknown key "gausians"; did you mean gaussians. the keys are .*lambda'),
        ('train = "X"', 'train: "X" is not a view .* A, F, R, L'),
        ('train = "F80+R30"', "train: .* add up to 110; they must add up to 100"),
        ('train = "F"\nP = 40\nJ = 0', "P = 40 is more than LDA can give here; P may be 1 to 30"),
        ('train = "F"\nsearch = { P = [20, 110] }', "P = 110 .* 1 to 92"),
        ('train = "F&R"\nweights = [0.5, 0.6]', "weights = .* adding up to 1"),
        ('train = "A&F&R"\nweights = [0.5, 0.5]', "one value for each of audio, frontal, right"),
        ('train = "A"\nsearch = { snr_db = [0, 30] }', "snr_db cannot be searched"),
        ('train = "F"\ntest = "A"', "one view at a time"),
        ('fusion = "late"', 'use "streams" or "coupled"'),
        ('train = "F"\ncamera = "turning"', "not among the views"),
        ("train = F", "not valid TOML"),
        ('[[study]]\nafter = "later"', "earlier study"),
        ('train = "A&F&R&L"\nsearch = { weights = { step = 0.01 } }', "the limit is 20000"),
    ],
)
def test_a_mistake_is_refused_with_its_key_and_what_is_allowed(tmp_path, text, message):
    with pytest.raises(AvsrError, match=f"mine.*{message}"):
        plan(experiment_from(tmp_path, text))


def test_a_file_as_windows_saves_it_is_the_same_experiment(tmp_path):
    clean = experiment_from(tmp_path, 'train = "F"\nP = [10, 20]\nlambda = 1\nsnr_db = 0')
    assert experiment_from(tmp_path, '\ufeffTrain = " F"\r\np = [10.0, 20]\r\n"λ" = 1.0\r\nSNR-dB = 0\r\n') == clean


@pytest.mark.parametrize("name", file.BUILT_IN)
def test_a_corpus_with_every_camera_supports_all_of_a_built_in_experiment(name):
    assert plan(file.read_experiment(name), TWO_CAMERAS | {"turning": "auto"}).notes == []


def test_what_one_camera_cannot_support_is_left_out_and_said():
    single = plan(file.read_experiment("search"), {"audio": "audio", "frontal": "frontal"})
    assert {key for cell in single.cells for key in cell.space} == {"P", "J", "weights"}
    assert any("λ" in note and "needs R" in note for note in single.notes)


def test_the_paper_recipe_has_nothing_of_the_best_one(tmp_path):
    both = plan(experiment_from(tmp_path, 'train = "A&F"\nrecipe = ["paper", "best"]'))
    paper, best = (both.resolve(cell.settings, lambda _: 30) for cell in both.cells)
    for (system, condition), expected in ((paper, False), (best, True)):
        used = system.networks, system.augment, system.train_noise, condition.decoding.reliability, condition.turns
        assert set(map(bool, used)) == {expected}
