"""Writing made-up recordings. Each file's `comment` tag says how it came about, and the label follows the data."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from avsr.arrays import Array, Pixels
from avsr.media import SAMPLE_RATE

TICKS_PER_SECOND = 90_000
# One thread and no look-ahead: x264 then writes the same bytes on every run.
X264 = {"preset": "superfast", "threads": "1", "x264-params": "cpu-independent=1:mbtree=0:bframes=0:rc-lookahead=0"}


def named_random(*name: object) -> np.random.Generator:
    """Random numbers that depend on the name alone."""
    return np.random.default_rng(list(" ".join(map(str, name)).encode()))


def write_sound(path: Path, samples: Array, *, origin: str) -> None:
    """Write int16 samples as a WAV file."""
    with av.open(path.absolute(), "w", format="wav") as container:
        container.metadata["comment"] = origin
        _encode_sound(container, container.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono"), samples)


def write_video(
    path: Path,
    frames: Iterable[tuple[float, Pixels]],
    samples: Array | None = None,
    *,
    size: int,
    rate: int,
    crf: int,
    origin: str,
) -> None:
    """Write (seconds, square RGB or RGBA picture) pairs as an H.264 MP4 file. A lower `crf` loses less."""
    with av.open(path.absolute(), "w", format="mp4") as container:
        container.metadata["comment"] = origin
        video = container.add_stream("libx264", rate, X264 | {"crf": str(crf)})
        video.width = video.height = size
        video.codec_context.time_base = Fraction(1, TICKS_PER_SECOND)
        if samples is not None:
            sound = container.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast", "b": "48k"}, layout="mono")
            _encode_sound(container, sound, samples)
        for seconds, picture in frames:
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = round(seconds * TICKS_PER_SECOND)
            container.mux(video.encode(frame))
        container.mux(video.encode())


def _encode_sound(container: av.container.OutputContainer, stream: av.AudioStream, samples: Array) -> None:
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    container.mux(stream.encode(frame) + stream.encode())
