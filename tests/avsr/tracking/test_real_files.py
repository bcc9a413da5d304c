"""Each kind of file that people really have gives the clean clip's result."""

import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from avsr.errors import ClipError
from avsr.features.dct import dct_features
from avsr.tracking.tracker import track_mouth
from tests.support.footage import ALTERATIONS, enlarged

ABSENCES = ("blank first frames", "leaves and returns")


@pytest.mark.parametrize("kind", ALTERATIONS)
def test_gives_the_result_of_the_clean_clip(footage, clean, kind, tmp_path):
    altered = ALTERATIONS[kind](footage)
    track = track_mouth(altered.write(tmp_path / "clip"), view="frontal")
    np.testing.assert_allclose(track.times - track.times[0], altered.times, atol=0.001)
    present = altered.times > (0.17 * altered.times[-1] if kind in ABSENCES else -1)
    assert track.confidence[present].min() > 0.8
    same = np.abs(altered.times[present, None] - clean.times).argmin(axis=1)
    np.testing.assert_allclose((track.centres[present] - altered.shift) / altered.scale, clean.centres[same], atol=0.8)
    weights = np.ones(len(same))
    features, expected = dct_features(track.rois[present], weights), dct_features(clean.rois[same], weights)
    assert np.linalg.norm(features - expected) < 0.2 * np.linalg.norm(expected)
    assert track.rois[present].std() == pytest.approx(clean.rois[same].std(), rel=0.05)


@pytest.mark.parametrize("kind", ABSENCES)
def test_frames_without_the_face_have_no_confidence(footage, kind, tmp_path):
    track = track_mouth(ALTERATIONS[kind](footage).write(tmp_path / "clip"), view="frontal")
    away = np.abs(track.times / track.times[-1] - 0.075) < 0.02
    assert away.any()
    assert not track.confidence[away].any()
    assert np.isnan(track.centres[away]).all()


@pytest.mark.parametrize("view", ["frontal", "auto"])
@pytest.mark.parametrize("contrast", [1, 256])
def test_no_face_at_all(footage, view, contrast, tmp_path):
    noise = np.random.default_rng(0).integers(0, contrast, footage.pictures[0].shape, np.uint8)
    with pytest.raises(ClipError, match=r"no .*face was found in .*wall\.mp4"):
        track_mouth(footage.redrawn(lambda *_: noise).write(tmp_path / "wall"), view=view)


def peak_megabytes(path):
    script = """if True:
        import sys
        from pathlib import Path
        from avsr.tracking.tracker import track_mouth
        assert track_mouth(sys.argv[1], view="frontal").confidence.min() > 0.5
        print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    """
    return int(subprocess.run([sys.executable, "-c", script, path], check=True, stdout=subprocess.PIPE).stdout) / 1024


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_does_not_grow_with_pixels_times_length(footage, tmp_path):
    short = enlarged(3840, 2160)(footage.at(footage.times[:24:4], samples=None))
    long = replace(short, pictures=short.pictures * 8, times=np.arange(48) / 8, rate=Fraction(8))
    held = 42 * 3840 * 2160 / 2**20  # by the luma of the further frames
    growth = peak_megabytes(long.write(tmp_path / "long")) - peak_megabytes(short.write(tmp_path / "short"))
    assert growth < held / 10


def test_real_clips_are_tracked_in_every_frame_that_shows_a_face(data):
    paths = sorted(data.glob("grid-originals/s*/*.mpg"))
    assert len(paths) == 25
    for path in paths:
        track = track_mouth(path, view="frontal")
        blank = 12 if path.stem in ("lrarzn", "bbizzn") else 0
        assert not track.confidence[:blank].any(), path
        assert track.confidence[blank:].all(), path
        assert np.abs(np.diff(track.centres[blank:], 2, axis=0)).mean() < 0.25, path
