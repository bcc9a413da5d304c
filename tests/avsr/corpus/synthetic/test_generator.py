import hashlib
from pathlib import Path

import av
import numpy as np
import pytest

from avsr.corpus.manifest import read_manifest
from avsr.corpus.synthetic import generator
from avsr.corpus.synthetic.generator import generate, write_clip
from avsr.corpus.synthetic.speech import DIGITS
from avsr.errors import AvsrError
from avsr.media import SAMPLE_RATE, open_media, read_audio
from avsr.tracking.tracker import track_mouth
from avsr_platform.cli import main


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return read_manifest(generate(tmp_path_factory.mktemp("corpus"), talkers=2, utterances=3))


def hashes(corpus):
    paths = [path for utterance in corpus.utterances for path in utterance.media.values()]
    return [hashlib.sha256(Path(path).read_bytes()).hexdigest() for path in [corpus.path, *paths]]


def test_clips_are_tagged_h264_with_the_sound_of_the_audio_column(corpus):
    assert corpus.streams == {"audio": "audio", "frontal": "frontal", "right": "right"}
    media = corpus.utterances[0].media
    sound = read_audio(media["audio"])
    for path in media.values():
        with open_media(path) as opened:
            assert opened.origin == "synthetic"
            assert np.corrcoef(sound, opened.samples()[: len(sound)])[0, 1] > 0.95
    for view in ("frontal", "right"):
        with av.open(media[view]) as container:
            video = container.streams.video[0]
            assert (video.codec_context.name, video.average_rate) == ("h264", 30)
            assert video.frames == pytest.approx(30 * len(sound) / SAMPLE_RATE, abs=1)


def test_the_tracker_follows_the_mouth_in_both_views(corpus):
    for utterance in corpus.utterances:
        front, side = (track_mouth(utterance.media[view], view=view) for view in ("frontal", "right"))
        assert np.array_equal(front.times, side.times)
        assert min(front.confidence.min(), side.confidence.min()) > 0
        assert np.abs(front.centres - (96, 130)).max() < 14
        assert np.abs(side.centres - (138, 130)).max() < 16


def test_one_thread_in_reverse_order_writes_the_same_bytes(corpus, tmp_path, monkeypatch):
    def backwards(self, function):
        return [function(block) for block in self._blocks[::-1]][::-1]

    monkeypatch.setattr(generator.LocalBlocks, "results", backwards)
    assert hashes(read_manifest(generate(tmp_path, talkers=2, utterances=3))) == hashes(corpus)


def test_every_split_has_every_talker_and_word(tmp_path):
    corpus = read_manifest(generate(tmp_path, talkers=2, utterances=24, cameras=()))
    for split, count in {"train": 16, "heldout": 4, "test": 4}.items():
        rows = corpus.split(split)
        assert len(rows) == count
        assert {row.speaker for row in rows} == {"t1", "t2"}
        assert {word for row in rows for word in row.words} == set(DIGITS)
        assert all(3 <= len(row.words) <= 6 for row in rows)


def test_a_generated_corpus_is_replaced_until_it_is_edited(tmp_path):
    first = hashes(read_manifest(generate(tmp_path, talkers=1, utterances=1, cameras=())))
    manifest = generate(tmp_path, seed=-1, talkers=1, utterances=1, cameras=())
    assert not set(first) & set(hashes(read_manifest(manifest)))
    manifest.write_text(edited := manifest.read_text().replace("train", "test"))
    with pytest.raises(AvsrError, match="another folder"):
        generate(tmp_path)
    assert manifest.read_text() == edited


def test_a_users_manifest_is_left_alone(tmp_path):
    (tmp_path / "corpus.csv").write_text("id,text\n")
    with pytest.raises(AvsrError, match="another folder"):
        generate(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("corpus.csv", "id,text\n")]


def test_a_run_that_fails_leaves_no_manifest(tmp_path):
    manifest = generate(tmp_path, talkers=1, utterances=1, cameras=())
    (tmp_path / "clips" / "t1_002.wav").mkdir()
    with pytest.raises(IsADirectoryError):
        generate(tmp_path, talkers=1, utterances=2, cameras=())
    assert not manifest.exists()


def test_the_command_names_each_camera_with_its_view(tmp_path, capsys):
    assert main(["generate", str(tmp_path), "--talkers=1", "--utterances=1", "--cameras=left, Right60,turning"]) == 0
    assert capsys.readouterr().out == f"{tmp_path / 'corpus.csv'}\n"
    streams = read_manifest(tmp_path / "corpus.csv").streams
    assert streams == {"audio": "audio", "left": "left", "right60": "right", "turning": "auto"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out", "--talkers=0"], "talkers is 0"),
        (["out", "--utterances=0"], "utterances is 0"),
        (["out", "--utterances=99999999"], "1 to 100,000"),
        (["out", "--talkers=5", "--utterances=4"], "talkers is 5"),
        (["out", "--cameras=right120"], 'no camera "right120"'),
        (["s3://bucket/corpus"], "not a local folder"),
        ([__file__], "is a file"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["generate", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_one_clip_of_given_words(tmp_path):
    sound = read_audio(write_clip(tmp_path / "a.wav", ["oh", "two"]))
    filmed = read_audio(write_clip(tmp_path / "a.mp4", ["oh", "two"], camera="covered"))
    assert np.corrcoef(sound, filmed[: len(sound)])[0, 1] > 0.95
    with pytest.raises(AvsrError, match='cannot say "ten"'):
        write_clip(tmp_path / "b.mp4", ["ten"])


def test_the_manifest_names_clips_relative_to_itself(tmp_path):
    manifest = generate(tmp_path / ".." / tmp_path.name / "é 1: a", talkers=1, utterances=1, cameras=())
    assert manifest.read_text().endswith(",clips/t1_001.wav\n")
