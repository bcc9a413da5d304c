from dataclasses import fields
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from avsr.recording import Recording, Source
from avsr_platform.extractor import FORMAT, Request
from avsr_platform.shards import EXTRAS, find_clips, load_recordings, write_shard
from avsr_platform.store import Store


def recording(frames, **extras):
    random = np.random.default_rng(frames)
    features, confidence = random.random((frames, 100), np.float32), np.full(frames, 0.5, np.float32)
    return Recording(np.arange(frames) / 25, features, confidence, yaw=confidence, origin="synthetic", **extras)


@pytest.fixture
def written(tmp_path):
    recordings = [
        recording(5, rois=np.arange(5 * 32 * 32).astype(np.uint8).reshape(5, 32, 32), contours=np.ones((5, 8, 2))),
        recording(1),
        recording(3, samples=np.arange(-9, 9, dtype=np.int16)),
    ]
    requests = [Request.of(f"{n}.mp4", str(n), Source("mouth")) for n in range(3)]
    return Store(tmp_path), write_shard(Store(tmp_path), dict(zip(requests, recordings, strict=True))), recordings


def test_every_field_comes_back_with_its_shape_and_type(written):
    store, clips, recordings = written
    order = [2, 0, 1, 0]
    for number, loaded in zip(order, load_recordings(store, [clips[n] for n in order], extras=EXTRAS), strict=True):
        for field in fields(Recording):
            expected = getattr(recordings[number], field.name)
            np.testing.assert_array_equal(getattr(loaded, field.name), expected, strict=True)


def test_bulky_fields_come_only_when_asked_for(written):
    store, clips, _ = written
    (loaded,) = load_recordings(store, clips[:1], extras=["contours"])
    assert loaded.rois is None
    assert loaded.contours.shape == (5, 8, 2)
    with pytest.raises(ValueError, match="extras"):
        load_recordings(store, clips, extras=["pictures"])


def test_the_index_describes_each_clip(written):
    store, clips, _ = written
    assert list(find_clips(store, [clip.request for clip in clips]).values()) == clips
    assert (clips[0].frames, clips[0].rate, clips[0].confidence, clips[0].origin) == (5, 25, 0.5, "synthetic")
    assert clips[0].seconds == pytest.approx(0.2)


def test_a_shard_is_ordinary_parquet_that_names_its_format(written):
    store, clips, _ = written
    table = pq.read_table(Path(store.url(clips[0].shard)))
    assert table.schema.metadata[b"avsr_shard_format"] == str(FORMAT).encode()
    assert table["key"].to_pylist() == [clip.key for clip in clips]


def test_an_index_of_another_format_is_left_alone(written):
    store, clips, _ = written
    (name,) = store.sizes("index")
    store.save_json(name, {"format": FORMAT + 1})
    assert find_clips(store, [clip.request for clip in clips]) == {}
    assert store.exists(clips[0].shard)
