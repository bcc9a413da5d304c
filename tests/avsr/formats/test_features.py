import struct
import subprocess

import kaldiio
import numpy as np
import pytest

from avsr.errors import ClipError
from avsr.formats.features import read_features
from avsr.formats.htk import write_htk

FEATURES = np.random.default_rng(0).normal(size=(12, 5)).astype(np.float32)


def test_an_htk_file_keeps_its_values_and_rate(tmp_path):
    write_htk(tmp_path / "a.htk", FEATURES, 25)
    times, features = read_features(str(tmp_path / "a.htk"))
    np.testing.assert_array_equal(features, FEATURES)
    np.testing.assert_allclose(times, np.arange(12) / 25)


def test_a_compressed_htk_file_with_a_checksum(tmp_path):
    low, high = FEATURES.min(axis=0), FEATURES.max(axis=0)
    scale, offset = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
    body = np.array([scale, offset], ">f4").tobytes() + np.round(FEATURES * scale - offset).astype(">i2").tobytes()
    (tmp_path / "a.mfc").write_bytes(struct.pack(">iihh", 12 + 4, 100_000, 10, 0o12006) + body + b"\0\0")
    np.testing.assert_allclose(read_features(str(tmp_path / "a.mfc"))[1], FEATURES, atol=1e-4)


@pytest.mark.parametrize(("compress", "tolerance"), [("false", 0), ("true", 0.05)])
def test_kaldi_reads_our_htk_file_and_we_read_its_archive(program, tmp_path, compress, tolerance):
    write_htk(tmp_path / "a.htk", FEATURES, 100)
    command = [program("copy-feats"), "--htk-in", f"--compress={compress}", "scp:-", "ark,scp:f.ark,-"]
    entry = subprocess.run(command, input="a a.htk\n", cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    times, features = read_features(f"{tmp_path}/{entry.split()[1]}@50")
    np.testing.assert_allclose(features, FEATURES, atol=tolerance)
    assert times[1] == 0.02


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-4], "cut off"),
        (lambda content: b"", "not an HTK feature file"),
        (lambda content: b"Some text that is not features", "HTK"),
        (lambda content: content[:-4] + struct.pack(">f", np.nan), "NaN"),
    ],
)
def test_a_damaged_htk_file_is_one_bad_clip(tmp_path, damage, message):
    write_htk(tmp_path / "a.htk", FEATURES, 100)
    (tmp_path / "a.htk").write_bytes(damage((tmp_path / "a.htk").read_bytes()))
    with pytest.raises(ClipError, match=message):
        read_features(str(tmp_path / "a.htk"))


@pytest.mark.parametrize(
    ("options", "cell", "message"),
    [
        ({"write_function": "pickle"}, "f.ark:2", "not a whole binary Kaldi matrix"),
        ({}, "f.ark:3", "not a whole binary Kaldi matrix"),
        ({}, "f.ark:99999", "not a whole binary Kaldi matrix"),
        ({}, "f.ark", "whole archive"),
        ({}, "cat f.ark |", "does not exist"),
    ],
)
def test_only_plain_matrices_are_read_from_an_archive(tmp_path, monkeypatch, options, cell, message):
    monkeypatch.chdir(tmp_path)
    kaldiio.save_ark("f.ark", {"a": FEATURES}, **options)
    with pytest.raises(ClipError, match=message):
        read_features(cell)
