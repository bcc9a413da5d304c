from collections import Counter

import pytest

from avsr.corpus.grammar import GRID, load_grammar
from avsr.corpus.manifest import read_manifest
from avsr_platform.cli import main
from tests.support.replicas import lombard_replica, touch

CODES = [f"bbaf{digit}n" for digit in "z123456789"]


@pytest.fixture
def imported(tmp_path):
    def run(corpus, folder, *options):
        manifest = tmp_path / "out" / "corpus.csv"
        assert main(["import", corpus, str(folder), "-o", str(manifest), *options]) == 0
        return read_manifest(manifest)

    return run


def speakers(corpus, split):
    return {row.speaker for row in corpus.split(split)}


def test_real_grid_names_spell_what_the_alignments_say(imported, data):
    corpus = imported("grid", data / "grid-originals")
    assert len(corpus.utterances) == 25
    for row in corpus.utterances:
        labels = (data / f"grid-originals/alignments/{row.id.replace('_', '/')}.align").read_text().split()[2::3]
        assert list(row.words) == [label for label in labels if label not in ("sil", "sp")]


@pytest.mark.parametrize("layout", ["s7", "s7/s7", "s7/video/mpg_6000", "video/s7", "data/s7_processed", "s1/x/S07"])
def test_grid_in_its_usual_layouts(imported, tmp_path, layout):
    clutter = ["alignments/s9/swwp2s.align", "audio_25k/s7/swwp2s.wav", "__MACOSX/s8/swwp2s.mpg", "s7/._swwp2s.mpg"]
    corpus = imported("grid", touch(tmp_path / "grid", f"{layout}/swwp2s.mpg", f"{layout}/Thumbs.db", *clutter))
    (row,) = corpus.utterances
    assert (row.id, row.speaker, " ".join(row.words)) == ("s7_swwp2s", "s7", "set white with p two soon")
    assert row.media == dict.fromkeys(("audio", "frontal"), f"{tmp_path}/grid/{layout}/swwp2s.mpg")
    assert load_grammar(None, corpus) == GRID


def test_grid_splits_by_utterance_or_by_speaker(imported, tmp_path):
    folder = touch(tmp_path / "grid", *(f"s{speaker}/{code}.mpg" for speaker in (1, 3, 4, 5, 20) for code in CODES))
    seen = imported("grid", folder)
    assert Counter(row.split for row in seen.utterances if row.speaker == "s3") == {"train": 7, "heldout": 1, "test": 2}
    unseen = imported("grid", folder, "--split", "unseen")
    assert speakers(unseen, "test") == {"s1", "s20"}
    assert len(speakers(unseen, "heldout")) == 1
    assert speakers(unseen, "train") == {"s3", "s4", "s5"} - speakers(unseen, "heldout")


def test_lombard_grid_with_its_defects(imported, tmp_path, capsys):
    names = [f"s2_{style}_{code}" for style in "lp" for code in CODES]
    names += ["s3_l_bbim3a_WRONG_lbin3a", "s3_p_bbim3a_WRONG_bbiw3a", "s32_l_pwip9p", "s4_1_2_3_r_swwp2s"]
    parts = ("lombardgrid_front/lombardgrid/front/{}.mov", "lombardgrid/side/{}.mov", "lombardgrid/audio/{}.wav")
    corpus = imported("lombard-grid", touch(tmp_path, *(part.format(name) for part in parts for name in names)))
    rows = {row.id: row for row in corpus.utterances}
    assert set(names) - rows.keys() == {"s3_p_bbim3a_WRONG_bbiw3a", "s32_l_pwip9p"}
    assert " ".join(rows["s3_l_bbim3a_WRONG_lbin3a"].words) == "lay blue in n three again"
    assert all(rows[f"s2_l_{code}"].split == rows[f"s2_p_{code}"].split for code in CODES)
    assert all(list(row.media) == ["audio", "frontal", "right"] for row in rows.values())
    messages = capsys.readouterr().err
    assert "corrupt): s32_l_pwip9p" in messages
    assert "Could not tell which cheek" in messages


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_side_column_is_named_for_the_cheek_that_is_seen(imported, tmp_path, capsys, side):
    corpus = imported("lombard-grid", lombard_replica(tmp_path, talkers=1, sentences=1, side=side))
    assert corpus.streams == {"audio": "audio", "frontal": "frontal", side: side}
    assert "Could not tell" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("part", "texts"),
    [
        (
            "digits",
            ["one seven three five one six two six six seven", "seven three two four zero one nine nine five zero"],
        ),
        ("phrases", ["excuse me", "you are welcome"]),
    ],
)
def test_ouluvs2(imported, tmp_path, part, texts):
    names = ("cropped/{0}/1/s{0}_v1_u{1}.mp4", "cropped/{0}/5/s{0}_v5_u{1}.mp4", "audio/{0}/s{0}_u{1}.wav")
    files = [name.format(s, u) for name in names for s in (1, 2, 6, 29) for u in (3, 28, 31, 60, 61)]
    corpus = imported("ouluvs2", touch(tmp_path, *files, "a/orig_s1/s1_v1_u3.mp4"), "--part", part)
    assert corpus.streams == {"audio": "audio", "frontal": "mouth", "right": "mouth"}
    assert [" ".join(row.words) for row in corpus.utterances] == texts * 3
    assert speakers(corpus, "test") == {"s6"}
    assert all("cropped" in row.media["frontal"] for row in corpus.utterances)
    assert all(load_grammar(None, corpus).accepts(row.words) for row in corpus.utterances)


def test_tcd_timit(imported, tmp_path):
    talkers = ("volunteers/01M", "volunteers/02M", "volunteers/08F", "lipspeakers/Lipspkr1")
    clips = [f"{talker}/Clips/{camera}/sa1.mp4" for talker in talkers for camera in ("straightcam", "30degcam")]
    touch(tmp_path, *clips, "volunteers/01M/Clips/straightcam/sa1.wav", "volunteers/01M/Clips/straightcam/sx9.mp4")
    entries = (f'"Q:/Videos/{talker}/Clips/straightcam/SA1.rec"\n0 9 sil\n9 20 sh\n20 30 iy\n.\n' for talker in talkers)
    (tmp_path / "volunteer_labelfiles.mlf").write_text("#!MLF!#\n" + "".join(entries))
    corpus = imported("tcd-timit", tmp_path)
    assert [(row.id, row.words) for row in corpus.utterances] == [
        (f"{s}_sa1", ("sh", "iy")) for s in ("01m", "02m", "08f")
    ]
    assert [row.media["audio"][-3:] for row in corpus.utterances] == ["wav", "mp4", "mp4"]
    assert corpus.streams == {"audio": "audio", "frontal": "frontal", "view30": "auto"}
    assert speakers(corpus, "test") == {"08f"}
    assert len(imported("tcd-timit", tmp_path, "--split", "seen").utterances) == 4


@pytest.mark.parametrize("corpus", ["grid", "lombard-grid", "ouluvs2", "tcd-timit", "kaldi"])
def test_a_folder_of_archives_gets_advice(tmp_path, capsys, corpus):
    assert main(["import", corpus, str(touch(tmp_path, "s1.zip"))]) == 1
    assert "unpack its zip files first" in capsys.readouterr().err


def test_a_manifest_that_was_not_named_is_not_replaced(tmp_path, capsys):
    assert main(["import", "grid", str(touch(tmp_path, "s1/bbaf2n.mpg", "corpus.csv"))]) == 1
    assert "name it with -o to replace it" in capsys.readouterr().err
