"""Sound and pictures with their timestamps. Both count from one origin, the start of the clip."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import cv2
import fsspec
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from avsr.arrays import Array, Pixels
from avsr.errors import ClipError

SAMPLE_RATE = 16_000
MAX_SECONDS = 30 * 60
MAX_FRAMES = MAX_SECONDS * 60
MAX_PIXELS = 8192 * 4352  # 8K video, or a 35-megapixel photograph
MAX_PIXEL_ASPECT = 4  # anamorphic formats stop at 2
MISSING_SECONDS = 0.5  # a file that ends this much before its header says has been cut off
ORIGINS = ("synthetic", "simulated")

# No protocol has this name, so a playlist cannot make FFmpeg open another file or address.
_OPEN_OPTIONS = {"protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
_LUMA_FIRST = {"gray", "nv12", "nv21", *(f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (411, 420, 422, 440, 444))}
_FULL_RANGE = np.interp(np.arange(256), (16, 235), (0, 255)).round().astype(np.uint8)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Display:
    """How a player turns and stretches the stored pictures of a video."""

    aspect: float
    transpose: bool
    row_step: int
    column_step: int
    scaler: VideoReformatter

    def upright(self, pixels: Pixels) -> Pixels:
        """A view of the pixels; nothing is copied."""
        return (pixels.swapaxes(0, 1) if self.transpose else pixels)[:: self.row_step, :: self.column_step]

    def convert(self, picture: av.VideoFrame, pixel_format: str) -> Pixels:
        """A full-range picture with square pixels."""
        converted = self.scaler.reformat(
            picture,
            width=max(1, round(picture.width * self.aspect)),
            format=pixel_format,
            interpolation=Interpolation.BICUBIC,
            src_color_range=ColorRange.JPEG if _has_full_range(picture, picture.format.name) else ColorRange.MPEG,
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        return self.upright(np.asarray(converted.to_ndarray(), np.uint8))


class Frame:
    """One picture as a player shows it: upright, with square pixels."""

    def __init__(self, time: float, picture: av.VideoFrame, display: Display) -> None:
        self.time = time
        self._picture = picture
        self._display = display
        self.luma: Pixels
        """(height, width). For the usual formats, this is the decoder's own memory."""
        self.full_range = True
        """Whether `luma` runs from 0 to 255 and not from 16 to 235."""
        if display.aspect == 1 and (name := picture.format.name) in _LUMA_FIRST:
            plane = VideoPlane(picture, 0)
            shape, strides = (picture.height, picture.width), (plane.line_size, 1)
            self.luma = display.upright(np.ndarray(shape, np.uint8, memoryview(plane), strides=strides))
            self.full_range = _has_full_range(picture, name)
        else:
            self.luma = display.convert(picture, "gray")

    def colour(self) -> Pixels:
        """(height, width, 3) BGR."""
        return np.ascontiguousarray(self._display.convert(self._picture, "bgr24"))


class Media:
    """An open file. Read either its sound or its frames, once."""

    def __init__(self, path: str, container: InputContainer) -> None:
        self.path = path
        self._container = container
        self._start = (container.start_time or 0) / av.time_base
        self._check_length((container.duration or 0) / av.time_base - self._start)  # Matroska counts from zero
        tags = {name.lower(): value for name, value in container.metadata.items()}
        self.origin = tags["comment"] if tags.get("comment") in ORIGINS else ""
        """`synthetic` or `simulated` where the file's comment says so."""

    def samples(self) -> Array:
        """(samples,) int16, mono, at 16 kHz. Silence stands in for a late start and for gaps."""
        if not self._container.streams.audio:
            raise ClipError(f'"{self.path}" has no sound track; name a file that has one')
        # FFmpeg is not asked for mono, because it crashes on microphone arrays that it has no layout for.
        by_timestamp = {"async": "1", "first_pts": "0"}
        resampler = av.AudioResampler("s16", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE, options=by_timestamp, threads=1)
        pieces: list[Array] = []
        for time, sound in self._decode(self._container.streams.audio[0]):
            sound.time_base, sound.pts = Fraction(1, sound.sample_rate), round(time * sound.sample_rate)
            with suppress(ValueError):  # a damaged frame that claims another rate or layout
                pieces += map(_mono, resampler.resample(sound))
        pieces += map(_mono, resampler.resample(None))
        if not pieces:
            raise ClipError(f'"{self.path}" has no sound that can be decoded; the file is empty or damaged')
        return np.concatenate(pieces)

    def frames(self) -> Iterator[Frame]:
        """The pictures, in order of strictly rising time. A still image is one frame."""
        streams = [s for s in self._container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams:
            raise ClipError(f'"{self.path}" has no video track; name a file that has one')
        stream = streams[0]
        if stream.codec_context is not None and stream.width * stream.height > MAX_PIXELS:
            raise ClipError(
                f'"{self.path}" has frames of {stream.width}×{stream.height}, '
                f"above the limit of {MAX_PIXELS:,} pixels; scale it down"
            )
        display, previous = None, -np.inf
        for count, (time, picture) in enumerate(self._decode(stream)):
            if count == MAX_FRAMES:
                raise ClipError(f'"{self.path}" has more than {MAX_FRAMES:,} frames; cut it into shorter clips')
            display = display or _display(stream, picture)
            if time > previous:
                yield Frame(time, picture, display)
                previous = time
        if display is None:
            raise ClipError(
                f'"{self.path}" has no picture that can be decoded; '
                f"it is damaged, cut off, or above the limit of {MAX_PIXELS:,} pixels"
            )

    def _decode(self, stream: Stream) -> Iterator[tuple[float, Any]]:
        """Each frame of a stream with its time, past any damaged packets."""
        if stream.codec_context is None:
            raise ClipError(f'"{self.path}" has {stream.type} in a format that FFmpeg cannot decode; convert it')
        stream.codec_context.thread_count = 1  # clips are read side by side instead
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        tick, expected = float(stream.time_base or 0), 0.0
        for packet in self._packets(stream):
            try:
                decoded = packet.decode()
            except av.FFmpegError:
                continue
            for frame in decoded:
                stamp = self._stamp(stream, frame)
                time = expected if stamp is None else stamp * tick - self._start
                self._check_length(abs(time))
                expected = time + frame.duration * tick
                yield time, frame

    def _stamp(self, stream: Stream, frame: Any) -> int | None:
        if self._container.format.name == "avi" and isinstance(stream, av.VideoStream):
            # AVI stores only the order of decoding, and the decoder hands out each frame a fixed number late.
            return None if frame.dts is None else int(frame.dts - stream.codec_context.reorder_depth)
        return None if frame.pts is None else int(frame.pts)

    def _packets(self, stream: Stream) -> Iterator[Any]:
        """The packets of one stream. Those of the others only show how far the file reaches."""
        last = {}
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in self._container.demux():
                if packet.size:
                    last[packet.stream_index] = packet
                if packet.stream is stream:
                    yield packet
        ends = (((p.pts or p.dts or 0) + (p.duration or 0)) * p.time_base for p in last.values())
        reached, stated = float(max(ends, default=0)), self._stated_seconds()
        if reached + MISSING_SECONDS < stated:
            raise ClipError(f'"{self.path}" is truncated: it ends at {reached:.1f} s of {stated:.1f} s; copy it again')
        if any(packet.is_corrupt for packet in last.values()):
            logger.warning('"%s" ends in the middle of a packet, at %.1f s; it may be truncated', self.path, reached)

    def _stated_seconds(self) -> float:
        """The duration in the header. Zero for containers that have none, and for which FFmpeg would estimate it."""
        container = self._container
        if container.format.name == "avi":
            seconds = max(
                (float(video.frames * (video.time_base or 0)) for video in container.streams.video), default=0
            )
            return seconds if seconds <= MAX_SECONDS else 0  # written to a pipe, the count is a huge placeholder
        return (container.duration or 0) / av.time_base if container.format.name.startswith(("mov", "matroska")) else 0

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_SECONDS + 1:
            raise ClipError(f'"{self.path}" is longer than the limit of {MAX_SECONDS // 60} minutes; cut it into clips')


@contextmanager
def open_media(path: str) -> Iterator[Media]:
    """Open a local file or an s3:// URL. FFmpeg sees only its bytes."""
    files = fsspec.filesystem("s3" if path.startswith("s3://") else "file")
    try:
        if not files.isfile(path):
            raise ClipError(f'"{path}" does not exist, or is not a file')
        if files.size(path) == 0:
            raise ClipError(f'"{path}" is empty (0 bytes); copy it again')
        with (
            files.open(path, "rb") as file,
            av.open(file, "r", options=_OPEN_OPTIONS, metadata_errors="replace") as container,
        ):
            yield Media(path, container)
    except av.FFmpegError as error:
        raise ClipError(f'"{path}" is truncated, damaged or not a media file (FFmpeg: {error.strerror})') from error
    except PermissionError as error:
        raise ClipError(f'"{path}" may not be read; check its permissions') from error


def read_audio(path: str) -> Array:
    """(samples,) int16, mono, at 16 kHz. Sample 0 is at the start of the clip."""
    with open_media(str(path)) as media:
        return media.samples()


def to_full_range(luma: Pixels) -> Pixels:
    """Stretch video levels, 16 to 235, to 0 to 255."""
    return np.asarray(cv2.LUT(luma, _FULL_RANGE), np.uint8)


def _mono(sound: av.AudioFrame) -> Array:
    channels = sound.to_ndarray().reshape(sound.samples, -1)
    return np.asarray(np.rint(channels @ np.full(channels.shape[1], 1 / channels.shape[1], np.float32)), np.int16)


def _has_full_range(picture: av.VideoFrame, pixel_format: str) -> bool:
    if picture.color_range == ColorRange.UNSPECIFIED:
        return pixel_format.startswith("yuvj") or not pixel_format.startswith(("yuv", "yuyv", "uyvy", "nv"))
    return picture.color_range == ColorRange.JPEG


def _display(stream: av.VideoStream, picture: av.VideoFrame) -> Display:
    """Read the pixel aspect, and the matrix that phones and cameras store in place of turning their pictures."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(memoryview(matrix), np.int32)[:5].tolist()
    transpose = abs(b) > abs(a)
    down, across = (b, c) if transpose else (d, a)
    aspect = float(np.clip(float(stream.sample_aspect_ratio or 1), 1 / MAX_PIXEL_ASPECT, MAX_PIXEL_ASPECT))
    return Display(aspect, transpose, -1 if down < 0 else 1, -1 if across < 0 else 1, VideoReformatter())
