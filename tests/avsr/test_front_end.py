from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from avsr.corpus.synthetic.generator import write_clip
from avsr.errors import ClipError
from avsr.front_end import extract
from avsr.recording import Source
from tests.support.footage import Footage


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("film") / "clip.mp4", ["one", "two"])


def test_one_file_gives_both_streams(clip):
    video, audio = extract(clip, Source("frontal", contours=True)), extract(clip, Source("audio"))
    frames = len(video.times)
    assert (video.features.shape, video.rois.shape) == ((frames, 100), (frames, 32, 32))
    assert video.contours.shape == (frames, 28, 2)
    assert audio.features.shape == (len(audio.times), 40)
    assert audio.times[-1] == pytest.approx(video.times[-1], abs=0.1)
    assert (video.origin, audio.origin, video.detector) == ("synthetic", "synthetic", "viola-jones")


def test_contours_are_traced_only_on_request(clip):
    assert extract(clip, Source("frontal")).contours is None


def test_threads_get_the_same_features(clip):
    with ThreadPoolExecutor(4) as pool:
        recordings = list(pool.map(extract, [clip] * 8, [Source("frontal")] * 8))
    for recording in recordings:
        np.testing.assert_array_equal(recording.features, recordings[0].features)


@pytest.mark.parametrize(("samples", "cause"), [(np.zeros(8000), "silent"), (np.full(100, 900), "lasts 6 ms")])
def test_unusable_sound_is_refused(clip, samples, cause, tmp_path):
    sound = replace(Footage.read(clip), pictures=[], samples=samples.astype(np.int16))
    with pytest.raises(ClipError, match=rf"sound\.wav.*{cause}"):
        extract(replace(sound, suffix=".wav", sound_codec="pcm_s16le").write(tmp_path / "sound"), Source("audio"))
