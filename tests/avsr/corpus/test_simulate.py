from dataclasses import replace

import numpy as np
import pytest

from avsr.corpus.manifest import Utterance, read_manifest, write_manifest
from avsr.corpus.simulate import side_view, simulate
from avsr.corpus.synthetic.generator import write_clip
from avsr.errors import AvsrError
from avsr.tracking.tracker import track_mouth
from avsr_platform.cli import main

STREAMS = {"audio": "audio", "frontal": "frontal"}


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    clip = str(write_clip(tmp_path_factory.mktemp("clip") / "a.mp4", ["five", "two"]))
    return Utterance("../a", "t1", "train", ("five", "two"), dict.fromkeys(STREAMS, clip))


def manifest_of(folder, utterances, streams=STREAMS):
    write_manifest(folder / "corpus.csv", utterances, streams)
    return folder / "corpus.csv"


def assert_simulates(utterance):
    front = track_mouth(utterance.media["frontal"], view="frontal")
    side = track_mouth(utterance.media["right"], view="mouth")
    assert side.origin == "simulated"
    assert side.times == pytest.approx(front.times, abs=1e-4)
    expected = np.array([side_view(roi) for roi in front.rois])
    assert np.corrcoef((side.rois - side.rois.mean(0)).ravel(), (expected - expected.mean(0)).ravel())[0, 1] > 0.8


def test_the_side_view_is_one_half_with_its_middle_foreshortened():
    columns = side_view(np.tile(np.arange(0, 256, 8, dtype=np.uint8), (32, 1)))[0] / 8
    assert (columns[0], columns[-1]) == (4.5, 15.5)
    assert columns[-1] - columns[-9] > 2 * (columns[8] - columns[0])


def test_the_command_adds_a_synchronous_view_and_names_bad_clips(good, tmp_path, capsys):
    bad = replace(good, id="lost", media={"frontal": str(tmp_path / "missing.mp4")})
    source = manifest_of(tmp_path, [good, bad, replace(good, id="unseen", media={"audio": good.media["audio"]})])
    (tmp_path / "corpus.grammar").write_text("five two\n")
    assert main(["simulate", str(source), str(tmp_path / "out")]) == 0
    printed = capsys.readouterr()
    assert "lost has no simulated view" in printed.err
    assert "1 of 3" in printed.err
    corpus = read_manifest(printed.out.strip())
    assert corpus.streams == STREAMS | {"right": "mouth"}
    assert ["right" in row.media for row in corpus.utterances] == [True, False, False]
    assert (tmp_path / "out" / "corpus.grammar").read_text() == "five two\n"
    assert_simulates(corpus.utterances[0])


def test_real_video(data, tmp_path):
    rows = read_manifest(data / "grid" / "corpus.csv").split("train")[:2]
    first, second = read_manifest(simulate(manifest_of(tmp_path, rows), tmp_path / "out")).utterances
    assert_simulates(first)
    assert_simulates(second)


def test_a_second_run_gives_the_same_clip_and_drops_the_old_grammar(good, tmp_path):
    source, out = manifest_of(tmp_path, [good]), tmp_path / "out"
    (tmp_path / "corpus.grammar").write_text("five two\n")
    simulate(source, out)
    (clip,) = (out / "simulated").iterdir()
    first = clip.read_bytes()
    (tmp_path / "corpus.grammar").unlink()
    simulate(source, out)
    assert clip.read_bytes() == first
    assert not (out / "corpus.grammar").exists()


def test_no_manifest_of_the_users_is_written_over(good, tmp_path):
    source, other = manifest_of(tmp_path, [good]), manifest_of(tmp_path / "other", [good])
    for manifest in (source, other):
        with pytest.raises(AvsrError, match="another folder"):
            simulate(source, manifest.parent)
        assert read_manifest(manifest).streams == STREAMS


def test_a_corpus_without_usable_frontal_video_is_refused(good, tmp_path):
    with pytest.raises(AvsrError, match="no frontal video"):
        simulate(manifest_of(tmp_path, [good], {"audio": "audio"}), tmp_path / "out")
    with pytest.raises(AvsrError, match="no mouth was tracked"):
        simulate(manifest_of(tmp_path, [replace(good, media={"frontal": "missing.mp4"})]), tmp_path / "out")
    assert not (tmp_path / "out" / "corpus.csv").exists()
