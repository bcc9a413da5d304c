"""`avsr train`, and `avsr transcribe` with what it gives, on a synthetic corpus."""

import subprocess
import sys

import numpy as np
import pytest

from avsr.archive import pack
from avsr.corpus.manifest import read_manifest
from avsr.corpus.synthetic.generator import write_clip
from avsr.recognizer import FILE, Recognizer
from avsr.scoring.errors import count_errors
from avsr_platform.cli import main
from avsr_platform.training import train

WORDS = ["four", "oh", "two", "six", "one"]


@pytest.fixture(scope="module")
def models(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for recipe in ("paper", "best"):
        places = f"--corpus={small_corpus}", f"--store={folder}/store", f"--model={folder}/{recipe}"
        assert main(["train", "--streams=audio,frontal", *["--recipe=paper"] * (recipe == "paper"), *places]) == 0
    return folder


@pytest.fixture
def transcribe(models, capsys):
    def run(model, *arguments, status=0):
        capsys.readouterr()
        assert main(["transcribe", f"--model={models / model}", *map(str, arguments)]) == status
        output = capsys.readouterr()
        return [line.split("\t") for line in output.out.splitlines()], output.err

    return run


@pytest.mark.parametrize("options", [["paper"], ["paper", "--snr=30"], ["best"], ["best", "--adapt"]])
def test_unseen_utterances_are_recognised(small_corpus, transcribe, options):
    lines, messages = transcribe(*options, "--corpus", small_corpus, "--split=test")
    rows = read_manifest(small_corpus).split("test")
    assert [name for name, _ in lines] == [row.id for row in rows]
    assert count_errors([row.words for row in rows], [text.split() for _, text in lines]).wer < 25
    assert "synthetic" in messages


def test_sound_and_picture_make_a_coupled_model_whose_weights_suit_the_noise(models):
    paper, best = (Recognizer.load(models / recipe) for recipe in ("paper", "best"))
    for model in (paper, best):
        assert np.ptp(model.decoder.hmm.topology.densities, axis=1).max() == 3
    assert paper.weights_at(-20) == paper.weights_at(-5)
    assert paper.weights_at(-5)[0] < paper.weights_at(30)[0]
    assert (paper.decoder.reliability, paper.decoder.encoders) == (None, ())
    assert best.decoder.reliability and best.decoder.encoders


@pytest.mark.parametrize("camera", ["frontal", "covered", "turning"])
def test_a_hand_or_a_turn_does_not_stop_it(transcribe, tmp_path, camera):
    clip = write_clip(tmp_path / "clip.mp4", WORDS, camera=camera)
    ((name, text),), _ = transcribe("best", clip)
    assert name == str(clip)
    assert count_errors([WORDS], [text.split()]).errors <= 1


def test_it_goes_on_with_the_stream_that_remains_and_says_so(transcribe, tmp_path):
    ((_, text),), messages = transcribe("best", write_clip(tmp_path / "sound.wav", WORDS))
    assert count_errors([WORDS], [text.split()]).errors <= 1
    assert "no video track" in messages and "going on with audio" in messages


def test_a_bad_file_is_named_and_the_others_are_transcribed(transcribe, tmp_path):
    lines, messages = transcribe("paper", tmp_path / "gone.mp4", write_clip(tmp_path / "clip.mp4", WORDS), status=1)
    assert [name for name, _ in lines] == [str(tmp_path / "clip.mp4")]
    assert 'gone.mp4" does not exist' in messages


def test_word_times_follow_each_other(transcribe, tmp_path):
    lines, _ = transcribe("paper", "--times", write_clip(tmp_path / "clip.mp4", WORDS))
    starts, lengths = np.array([line.split()[2:4] for (line,) in lines], float).T
    assert len(starts) > 3
    assert (starts[:-1] + lengths[:-1] <= starts[1:] + 0.011).all()
    assert lengths.min() > 0.1


def test_trn_has_the_words_and_then_the_name(transcribe, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", WORDS)
    ((name, words),), _ = transcribe("paper", clip)
    assert transcribe("paper", "--trn", clip)[0] == [[f"{words} ({name})"]]


def test_a_saved_model_opens_whole_and_a_damaged_one_is_explained(models, transcribe):
    content = (models / "best" / FILE).read_bytes()
    assert pack(Recognizer.load(models / "best")) == content
    (models / "cut").mkdir()
    (models / "cut" / FILE).write_bytes(content[: len(content) // 2])
    assert "is damaged" in transcribe("cut", "clip.mp4", status=1)[1]
    assert "is not a model" in transcribe("nothing", "clip.mp4", status=1)[1]


def test_training_again_gives_the_same_bytes(small_corpus, models):
    again = train(small_corpus, ["audio", "frontal"], recipe="paper")
    assert pack(again) == (models / "paper" / FILE).read_bytes()


def test_neither_command_loads_ray_or_mlflow(small_corpus, models, tmp_path):
    commands = [
        ["train", f"--corpus={small_corpus}", "--streams=audio", "--recipe=paper", f"--model={tmp_path}"],
        ["transcribe", f"--model={models}/best", read_manifest(small_corpus).utterances[0].media["frontal"]],
    ]
    script = f"import sys; from avsr_platform.cli import main; print([*map(main, {commands})], *sys.modules)"
    last = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert last.startswith("[0, 0]")
    assert {"ray", "mlflow"}.isdisjoint(last.split())
