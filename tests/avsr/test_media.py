import struct
import wave
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest

from avsr import media
from avsr.errors import ClipError
from avsr.media import SAMPLE_RATE, open_media, read_audio
from tests.support.footage import ALTERATIONS, SOUND_ALTERATIONS, Footage

RATE, FLASH = 25, 20
KINDS = ["MPEG", "MOV", "AVI", "MKV", "WebM"]


@pytest.fixture(scope="module")
def clapper():
    """Two seconds of dim noise, with a flash and a beep at the same moment."""
    random = np.random.default_rng(0)
    pictures = list(random.integers(0, 80, (2 * RATE, 48, 64, 3), np.uint8))
    pictures[FLASH][:] = 255
    samples = np.zeros(2 * SAMPLE_RATE, np.int16)
    samples[FLASH * SAMPLE_RATE // RATE :][:3200] = 8000 * np.sin(np.arange(3200) / 4)
    return Footage(pictures, np.arange(2 * RATE) / RATE, Fraction(RATE), samples)


def brightness(path):
    with open_media(str(path)) as opened:
        return {frame.time: frame.luma.mean() for frame in opened.frames()}


def write_wave(path, samples, rate):
    with wave.open(str(path), "w") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())
    return path


@pytest.mark.parametrize("kind", [*KINDS, "variable frame rate", *SOUND_ALTERATIONS])
def test_sound_and_picture_share_a_clock(clapper, kind, tmp_path):
    path = (ALTERATIONS | SOUND_ALTERATIONS)[kind](clapper).write(tmp_path / "clip")
    flash = min(time for time, level in brightness(path).items() if level > 200)
    samples = read_audio(path)
    assert flash == pytest.approx(FLASH / RATE, abs=0.015)
    assert np.argmax(np.abs(samples) > 4000) / SAMPLE_RATE == pytest.approx(flash, abs=0.002)
    assert np.abs(samples).max() == pytest.approx(8000, rel=0.2)


def test_late_sound_is_padded_even_when_it_needs_no_resampling(clapper, tmp_path):
    late = replace(clapper, suffix=".mkv", sound_codec="flac", sound_rate=SAMPLE_RATE, layout="mono", sound_start=0.5)
    np.testing.assert_array_equal(read_audio(late.write(tmp_path / "clip")), clapper.samples)


def test_a_clock_that_starts_late_is_set_to_zero(clapper, tmp_path):
    path = replace(clapper, times=clapper.times + 3600, samples=None, suffix=".mkv").write(tmp_path / "clip")
    assert list(brightness(path)) == pytest.approx(clapper.times)


def test_reordered_frames_in_an_avi_file_are_kept(clapper, tmp_path):
    options = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
    path = replace(clapper, suffix=".avi", options=options, samples=None).write(tmp_path / "clip")
    assert list(brightness(path)) == pytest.approx(clapper.times)


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (16_000, 1), (44_100, 2), (48_000, 3), (96_000, 32)])
def test_any_rate_and_number_of_channels(rate, channels, tmp_path):
    def tone(rate):
        return 9000 * np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate)

    samples = read_audio(write_wave(tmp_path / "tone.wav", np.repeat(tone(rate)[:, None], channels, axis=1), rate))
    assert samples.dtype == np.int16
    np.testing.assert_allclose(samples[50:-50], tone(SAMPLE_RATE)[50:-50], atol=20)


def test_a_photograph_is_turned_as_its_exif_tag_says(tmp_path):
    picture = cv2.resize(np.arange(0, 240, 40, np.uint8).reshape(2, 3), (48, 32), interpolation=cv2.INTER_NEAREST)
    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
    for orientation in range(1, 9):
        exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, orientation, 0, 0)
        path = tmp_path / f"{orientation}.jpg"
        path.write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
        with open_media(str(path)) as opened:
            (frame,) = opened.frames()
        np.testing.assert_allclose(frame.luma, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), atol=3)


@pytest.mark.parametrize(("comment", "origin"), [("synthetic", "synthetic"), ("my holiday", "")])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_origin_comes_from_the_comment(clapper, comment, origin, suffix, tmp_path):
    with open_media(replace(clapper, origin=comment, suffix=suffix).write(tmp_path / "clip")) as opened:
        assert opened.origin == origin


@pytest.mark.parametrize("name", ["take [1]*", "a::b", "%03d", "concat:é"])
def test_a_file_name_is_only_a_name(clapper, name, tmp_path, monkeypatch):
    Path(clapper.write(tmp_path / "clip")).rename(tmp_path / f"{name}.mp4")
    monkeypatch.chdir(tmp_path)
    assert len(brightness(f"{name}.mp4")) == len(clapper.times)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile clip.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nclip.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_nothing_else(clapper, name, text, tmp_path):
    assert brightness(replace(clapper, suffix=".ts").write(tmp_path / "clip"))
    (tmp_path / name).write_text(text)
    with pytest.raises(ClipError, match="not a media file"):
        brightness(tmp_path / name)


@pytest.mark.parametrize("kind", ["MOV", "AVI", "MKV", "WebM"])
@pytest.mark.parametrize("read", [brightness, read_audio])
def test_a_truncated_file_is_refused(clapper, kind, read, tmp_path):
    path = Path(ALTERATIONS[kind](clapper).write(tmp_path / "clip"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ClipError, match="truncated"):
        read(path)


def test_a_file_with_no_stated_length_is_read_as_far_as_it_goes(clapper, tmp_path, caplog):
    path = write_wave(tmp_path / "cut.wav", clapper.samples[:, None], SAMPLE_RATE)
    path.write_bytes(path.read_bytes()[:-1001])
    assert len(read_audio(path)) == len(clapper.samples) - 501
    assert "may be truncated" in caplog.text


@pytest.mark.parametrize(("content", "cause"), [(None, "does not exist"), (b"", "empty"), (b"hello\n", "not a media")])
def test_unusable_files_are_named_with_the_cause(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(ClipError, match=rf"bad\.mp4.*{cause}"):
        brightness(tmp_path / "bad.mp4")


def test_a_missing_track_is_named(clapper, tmp_path):
    with pytest.raises(ClipError, match="no sound track"):
        read_audio(replace(clapper, samples=None).write(tmp_path / "mute"))
    with pytest.raises(ClipError, match="no video track"):
        brightness(replace(clapper, pictures=[]).write(tmp_path / "dark"))


def test_too_long_a_clip_is_refused_on_opening(clapper, tmp_path):
    path = replace(clapper, times=clapper.times * 1000, samples=None, suffix=".mkv").write(tmp_path / "clip")
    with pytest.raises(ClipError, match="limit of 30 minutes"), open_media(path):
        pytest.fail("it opened")


@pytest.mark.parametrize("limit", ["MAX_PIXELS", "MAX_FRAMES"])
def test_too_many_pixels_or_frames_are_refused(clapper, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(media, limit, 10)
    with pytest.raises(ClipError, match=r"10 (pixels|frames)"):
        brightness(clapper.write(tmp_path / "clip"))
