import numpy as np
import pytest

from avsr.corpus.importers.kaldi import import_kaldi
from avsr.corpus.manifest import Utterance, read_manifest
from avsr.errors import AvsrError
from avsr.formats.features import read_features
from avsr.formats.kaldi import write_data_folder
from tests.support.replicas import touch

MATRIX = np.arange(6, dtype=np.float32).reshape(3, 2)


def write(folder, files):
    for name, text in files.items():
        (touch(folder, name) / name).write_text(text)
    return folder


def test_written_folders_come_back_with_their_splits_and_rate(tmp_path):
    for number, name in enumerate(("dev", "test", "train")):
        write_data_folder(tmp_path / name, [(Utterance(name, "anna", "", ("a", "b"), {}), MATRIX + number)], 25)
    import_kaldi(tmp_path).save(tmp_path / "m.csv")
    corpus = read_manifest(tmp_path / "m.csv")
    assert corpus.streams == {"features": "features"}
    for number, (row, split) in enumerate(zip(corpus.utterances, ("heldout", "test", "train"), strict=True)):
        assert (row.split, row.speaker, row.words) == (split, "anna", ("a", "b"))
        times, features = read_features(row.media["features"])
        np.testing.assert_array_equal(features, MATRIX + number)
        np.testing.assert_allclose(times, [0, 0.04, 0.08])


def test_relative_paths_start_at_the_recipe(tmp_path):
    write(tmp_path, {"data/all/text": "u1 YES\n", "data/all/wav.scp": "u1 waves/u 1.wav\n", "waves/u 1.wav": ""})
    (row,) = import_kaldi(tmp_path / "data/all").utterances
    assert (row.words, row.media) == (("yes",), {"audio": f"{tmp_path}/waves/u 1.wav"})


def test_features_are_kept_where_the_sound_comes_from_commands(tmp_path):
    write(tmp_path, {"text": "u1 a\n", "wav.scp": "u1 sph2pipe u1.sph |\n", "feats.scp": "u1 /exp/f.ark:3\n"})
    assert import_kaldi(tmp_path).utterances[0].media == {"features": "/exp/f.ark:3"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav.scp": "u1 sph2pipe u1.sph |\n"}, "commands, which are never run"),
        ({"feats.scp": "u1 copy-feats ark:a ark:- |\n"}, "commands or ranges"),
        ({"wav.scp": "r1 r1.wav\n", "segments": "u1 r1 0 1\n"}, "segments"),
        ({"wav.scp": "u1 a.wav\nu1 b.wav\n"}, 'line 2: "u1" comes twice'),
        ({"feats.scp": "u1 f.ark:3\n", "frame_shift": "0"}, "seconds between frames"),
        ({}, "neither wav.scp nor feats.scp"),
    ],
)
def test_what_cannot_be_imported_is_named(tmp_path, files, message):
    with pytest.raises(AvsrError, match=message):
        import_kaldi(write(tmp_path, {"text": "u1 a\n", **files}))
