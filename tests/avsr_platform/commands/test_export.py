import subprocess
from dataclasses import replace

import numpy as np
import pytest

from avsr.corpus.manifest import Utterance, read_manifest, write_manifest
from avsr.corpus.synthetic.generator import write_clip
from avsr.formats.features import read_features
from avsr.formats.mmf import read_mmf
from avsr.formats.transcripts import parse_transcripts
from avsr.front_end import extract
from avsr.hmm.emissions import Batch
from avsr.recognizer import Recognizer
from avsr.recording import Source
from avsr_platform.cli import main
from avsr_platform.training import train

SPLITS = ["train"] * 8 + ["heldout", "test"] * 2


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    rows = []
    for number, split in enumerate(SPLITS):
        words = tuple(np.random.default_rng(number).permutation(["one", "two", "six", "one"]).tolist())
        sound = write_clip(folder / f"{number}.wav", words, seed=number)
        rows.append(Utterance(f"../take {number}", f"s{number % 2}", split, words, {"audio": str(sound)}))
    write_manifest(folder / "corpus.csv", rows, {"audio": "audio"})
    return read_manifest(folder / "corpus.csv")


def export(*arguments):
    return main(["export", *map(str, arguments)])


def test_htk_gets_the_front_ends_features_and_the_labels(corpus, tmp_path, capsys):
    assert export("htk", "--corpus", corpus.path, "-o", tmp_path) == 0
    first = corpus.utterances[0]
    paths = (tmp_path / "train.scp").read_text().split()
    assert (len(paths), paths[0]) == (8, f"{tmp_path}/features/.._take_0.htk")
    expected = extract(first.media["audio"], Source("audio")).features
    np.testing.assert_allclose(read_features(paths[0])[1], expected, atol=1e-4)
    assert parse_transcripts((tmp_path / "words.mlf").read_text(), "words.mlf")[".._take_0"] == first.words
    assert "synthetic" in capsys.readouterr().err


def test_kaldi_reads_the_exported_folder(corpus, tmp_path, program):
    assert export("kaldi", "--corpus", corpus.path, "--rate", 50, "-o", tmp_path) == 0
    command = [program("feat-to-len"), "scp,s:train/feats.scp", "ark,t:-"]
    lengths = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert lengths[::2] == [f"s{number % 2}-.._take_{number}" for number in (0, 2, 4, 6, 1, 3, 5, 7)]
    frames = len(extract(corpus.utterances[0].media["audio"], Source("audio")).times)
    assert int(lengths[1]) == pytest.approx(frames / 2, abs=1)


def test_the_exported_model_recognises_the_exported_features(corpus, tmp_path):
    assert (
        main(["train", f"--corpus={corpus.path}", "--streams=audio", "--recipe=paper", f"--model={tmp_path}/model"])
        == 0
    )
    assert export("htk", "--corpus", corpus.path, "--model", tmp_path / "model", "-o", tmp_path) == 0
    recognizer = Recognizer.load(tmp_path / "model")
    decoder = replace(recognizer.decoder, hmm=read_mmf(tmp_path / "hmmdefs"))
    for row, path in zip(corpus.split("train"), (tmp_path / "train.scp").read_text().split(), strict=True):
        frames = read_features(path)[1]
        (found,) = decoder(Batch(frames, np.array([0, len(frames)]), np.ones((len(frames), 1), np.float32)))
        assert found.text == recognizer.transcribe(row.media).words == row.words


def test_a_neural_model_is_not_passed_off_as_htks(corpus, tmp_path, capsys):
    train(corpus.path, ["audio"], networks=1, epochs=1).save(tmp_path)
    assert export("htk", "--model", tmp_path, "-o", tmp_path / "htk") == 1
    assert "--recipe paper" in capsys.readouterr().err
    assert not (tmp_path / "htk").exists()


def test_exported_features_serve_as_a_precomputed_stream(corpus, tmp_path, capsys):
    assert export("kaldi", "--corpus", corpus.path, "-o", tmp_path) == main(["import", "kaldi", str(tmp_path)]) == 0
    options = ["--corpus", str(tmp_path / "corpus.csv"), "--model", str(tmp_path / "model")]
    assert main(["train", "--streams", "features", "--recipe", "paper", *options]) == 0
    row = read_manifest(tmp_path / "corpus.csv").split("train")[0]
    assert Recognizer.load(tmp_path / "model").transcribe(row.media).words == row.words


def test_a_bad_clip_is_named_and_left_out(corpus, tmp_path, capsys):
    rows = [corpus.utterances[0], replace(corpus.utterances[1], media={"audio": f"{tmp_path}/gone.wav"})]
    write_manifest(tmp_path / "m.csv", rows, corpus.streams)
    assert export("htk", "--corpus", tmp_path / "m.csv", "-o", tmp_path) == 0
    output = capsys.readouterr()
    assert "1 of 2 utterances" in output.out
    assert "gone.wav" in output.err


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--stream", "left"], 'no stream "left"; it has audio'), (["--rate", "0"], "from 1 to 1000")],
)
def test_a_mistake_is_named(corpus, tmp_path, capsys, options, message):
    assert export("htk", "--corpus", corpus.path, "-o", tmp_path, *options) == 1
    assert message in capsys.readouterr().err
