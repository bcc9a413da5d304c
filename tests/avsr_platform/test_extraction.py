import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from avsr import front_end
from avsr.errors import AvsrError
from avsr.recording import Source
from avsr_platform import contents, extraction, shards
from avsr_platform.extraction import extract_corpus
from avsr_platform.shards import load_recordings
from avsr_platform.store import Store
from tests.support.sounds import corpus_at, noises, write_noise

AUDIO = {"audio": Source("audio")}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "corpus"


def extract(store, corpus, **options):
    return extract_corpus(store, corpus, AUDIO, **{"cluster": None} | options)


def assert_sound(store, clips):
    clips = list(clips.values())
    for clip, loaded in zip(clips, load_recordings(store, clips), strict=True):
        np.testing.assert_array_equal(loaded.features, front_end.extract(clip.request.media, Source("audio")).features)


def test_adding_ten_clips_extracts_ten(store, folder):
    assert extract(store, noises(folder, 20)).extracted == 20
    grown = extract(store, noises(folder, 30))
    assert (grown.extracted, len(grown.clips)) == (10, 30)
    assert_sound(store, grown.clips)


def test_a_moved_corpus_needs_no_extraction_and_no_cluster(store, folder, tmp_path):
    before = extract(store, noises(folder, 6))
    folder.rename(tmp_path / "moved")
    after = extract(store, corpus_at(tmp_path / "moved", 6), cluster=pytest.fail)
    assert [clip.key for clip in after.clips.values()] == [clip.key for clip in before.clips.values()]


def test_copies_are_extracted_once(store, folder):
    corpus = noises(folder, 3)
    shutil.copy(folder / "0.wav", folder / "2.wav")
    result = extract(store, corpus)
    assert result.extracted == 2
    assert_sound(store, result.clips)


def test_unchanged_media_are_not_read_again_but_a_disguised_change_is_seen(store, folder, monkeypatch):
    corpus = noises(folder, 4)
    monkeypatch.setattr(contents, "SETTLED_SECONDS", 0)
    extract(store, corpus)
    with monkeypatch.context() as patch:
        patch.setattr(contents, "_hash", pytest.fail)
        assert extract(store, corpus).extracted == 0
    old = (folder / "1.wav").stat()
    write_noise(folder / "1.wav", 99)
    os.utime(folder / "1.wav", ns=(old.st_atime_ns, old.st_mtime_ns))
    result = extract(store, corpus)
    assert result.extracted == 1
    assert_sound(store, result.clips)


def test_a_file_that_changes_after_it_was_hashed_is_not_cached_under_the_old_hash(store, folder, monkeypatch):
    corpus = noises(folder, 2)
    monkeypatch.setattr(extraction, "find_clips", lambda *_: write_noise(folder / "1.wav", 99) or {})
    with pytest.raises(AvsrError, match=r"1\.wav changed while the job was running"):
        extract(store, corpus)


def test_a_new_front_end_or_detector_extracts_again(store, folder, monkeypatch):
    corpus = noises(folder, 3)
    extract(store, corpus)
    monkeypatch.setattr(front_end, "VERSION", front_end.VERSION + 1)
    assert extract(store, corpus).extracted == 3
    monkeypatch.setattr(shards, "detector_key", lambda *_: "other weights")
    assert extract(store, corpus).extracted == 3


def test_a_truncated_shard_is_rebuilt_by_the_next_run(store, folder, caplog):
    corpus = noises(folder, 20)
    clips = extract(store, corpus).clips
    shard = clips["7", "audio"].shard
    os.truncate(store.url(shard), 1000)
    again = extract(store, corpus)
    assert again.extracted == sum(clip.shard == shard for clip in clips.values())
    assert f"{shard} is damaged" in caplog.text
    assert_sound(store, again.clips)


@pytest.mark.parametrize("wanted", [1, 20])
def test_a_shard_damaged_during_a_job_is_rebuilt_once_by_its_reader(store, folder, wanted, monkeypatch):
    corpus = noises(folder, 20)
    clips = dict(list(extract(store, corpus).clips.items())[:wanted])
    path = Path(store.url(clips["0", "audio"].shard))
    content = bytearray(path.read_bytes())
    content[2000] ^= 1
    path.write_bytes(content)
    assert_sound(store, clips)
    with monkeypatch.context() as patch:
        patch.setattr(shards, "Extractor", pytest.fail)
        assert_sound(store, clips)
    assert_sound(store, extract(store, corpus).clips)


def test_bad_clips_are_named_and_remembered(store, folder, tmp_path, caplog):
    corpus = noises(folder, 10)
    (folder / "3.wav").write_bytes(b"not a sound")
    (folder / "4.wav").unlink()
    result = extract(store, corpus)
    assert set(result.failures) == {("3", "audio"), ("4", "audio")}
    assert len(result.clips) == 8
    assert "2 of 10 clips are set aside" in caplog.text
    folder.rename(tmp_path / "moved")
    again = extract(store, corpus_at(tmp_path / "moved", 10), cluster=pytest.fail)
    assert f"{tmp_path}/moved/3.wav" in again.failures["3", "audio"]


def test_too_many_failures_fail_the_job_and_blame_no_clip(store, folder):
    def broken(path, source):
        if Path(path).stem in "123":
            raise RuntimeError("a library is missing")
        return front_end.extract(path, source)

    corpus = noises(folder, 10)
    with pytest.raises(AvsrError, match=r'(?s)3 of the 10 clips of "audio" cannot be used.*a library is missing'):
        extract(store, corpus, front_end=broken)
    assert extract(store, corpus).failures == {}


def test_a_fault_of_the_machine_is_not_a_bad_clip(store, folder):
    def unreadable(path, source):
        raise OSError("input/output error")

    corpus = noises(folder, 1)
    with pytest.raises(OSError, match="input/output"):
        extract(store, corpus, front_end=unreadable)
    assert extract(store, corpus).failures == {}


def test_two_jobs_can_share_a_store(store, folder):
    corpora = [noises(folder, 30), noises(folder, 17)]
    with ThreadPoolExecutor(2) as threads:
        for result in threads.map(lambda corpus: extract(store, corpus), corpora):
            assert_sound(store, result.clips)
    assert extract(store, corpora[0]).extracted == 0
