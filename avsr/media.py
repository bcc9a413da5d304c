"""Sound and pictures with their timestamps. Both count from one origin, the start of the clip."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import fsspec
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream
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
# Containers whose header states the duration; for the others FFmpeg estimates it.
_TIMED_CONTAINERS = ("mov", "matroska", "avi")
_LUMA_FIRST = {"gray", "nv12", "nv21", *(f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (411, 420, 422, 440, 444))}
_FULL_RANGE = np.interp(np.arange(256), (16, 235), (0, 255)).round().astype(np.uint8)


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
            src_color_range=ColorRange.JPEG if _has_full_range(picture) else ColorRange.MPEG,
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
        if display.aspect == 1 and picture.format.name in _LUMA_FIRST:
            plane = picture.planes[0]
            shape, strides = (picture.height, picture.width), (plane.line_size, 1)
            self.luma = display.upright(np.ndarray(shape, np.uint8, memoryview(plane), strides=strides))
            self.full_range = _has_full_range(picture)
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
        self._stated_seconds = (container.duration or 0) / av.time_base
        self._check_length(self._stated_seconds)
        tags = {name.lower(): value for name, value in container.metadata.items()}
        self.origin = tags["comment"] if tags.get("comment") in ORIGINS else ""
        """`synthetic` or `simulated` where the file's comment says so."""

    def samples(self) -> Array:
        """(samples,) int16, mono, at 16 kHz. Silence stands in for a late start and for gaps."""
        if not self._container.streams.audio:
            raise ClipError(f'"{self.path}" has no sound track; name a file that has one')
        resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE, options={"async": "1", "first_pts": "0"}, threads=1)
        pieces = []
        for time, sound in self._decode(self._container.streams.audio[0]):
            sound.time_base, sound.pts = Fraction(1, sound.sample_rate), round(time * sound.sample_rate)
            with suppress(ValueError):  # a damaged frame that claims another rate or layout
                pieces += [piece.to_ndarray()[0] for piece in resampler.resample(sound)]
        pieces += [piece.to_ndarray()[0] for piece in resampler.resample(None)]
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
                time = expected if frame.pts is None else frame.pts * tick - self._start
                self._check_length(abs(time))
                expected = time + frame.duration * tick
                yield time, frame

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
        reached = float(max(ends, default=0))
        if self._container.format.name.startswith(_TIMED_CONTAINERS) and (
            reached < self._stated_seconds - MISSING_SECONDS
        ):
            raise ClipError(
                f'"{self.path}" is truncated: it ends at {reached:.1f} s of {self._stated_seconds:.1f} s; copy it again'
            )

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
    return _FULL_RANGE.take(luma)


def _has_full_range(picture: av.VideoFrame) -> bool:
    if picture.color_range == ColorRange.UNSPECIFIED:
        return picture.format.name.startswith("yuvj") or not picture.format.name.startswith(
            ("yuv", "yuyv", "uyvy", "nv")
        )
    return picture.color_range == ColorRange.JPEG


def _display(stream: av.VideoStream, picture: av.VideoFrame) -> Display:
    """Read the pixel aspect, and the matrix that phones and cameras store in place of turning their pictures."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(memoryview(matrix), np.int32)[:5].tolist()
    transpose = abs(b) > abs(a)
    down, across = (b, c) if transpose else (d, a)
    aspect = float(np.clip(float(stream.sample_aspect_ratio or 1), 1 / MAX_PIXEL_ASPECT, MAX_PIXEL_ASPECT))
    return Display(aspect, transpose, -1 if down < 0 else 1, -1 if across < 0 else 1, VideoReformatter())
