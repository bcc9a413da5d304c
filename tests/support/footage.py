"""A clip in memory, and the ways in which real files differ from a clean one."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from avsr.media import SAMPLE_RATE, open_media, read_audio

WALL = 90


@dataclass(frozen=True)
class Footage:
    pictures: list
    """BGR, as a player shows them."""
    times: np.ndarray
    rate: Fraction
    samples: np.ndarray | None = None
    origin: str = ""
    scale: float = 1
    shift: tuple = (0, 0)
    """With `scale`, what has become of the clean clip's coordinates."""
    suffix: str = ".mp4"
    codec: str = "libx264"
    options: dict = field(default_factory=lambda: {"crf": "16", "preset": "ultrafast"})
    pixel_format: str = "yuv420p"
    full_range: bool = False
    quarter_turns: int = 0
    mirrored: bool = False
    aspect: Fraction = Fraction(1)
    sound_codec: str = "aac"
    sound_rate: int = 48_000
    layout: str = "stereo"
    sound_start: float = 0
    damaged: tuple = ()
    """The numbers of the video packets in which bytes are overwritten."""

    @classmethod
    def read(cls, path):
        with open_media(str(path)) as media:
            times, pictures = zip(*((frame.time, frame.colour()) for frame in media.frames()), strict=True)
        rate = Fraction(round(1 / (times[1] - times[0])))
        return cls(list(pictures), np.array(times), rate, read_audio(path), media.origin)

    def write(self, stem):
        path = stem.with_name(stem.name + self.suffix)
        with av.open(str(path), "w") as container:
            container.metadata["comment"] = self.origin
            packets = self._video_packets(container) if self.pictures else []
            packets += self._sound_packets(container) if self.samples is not None else []
            container.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
        return str(path)

    def _stored(self, picture):
        picture = np.rot90(picture[:, ::-1] if self.mirrored else picture, -self.quarter_turns)
        return cv2.resize(picture, None, fx=float(1 / self.aspect), fy=1, interpolation=cv2.INTER_AREA)

    def _video_packets(self, container):
        stream = container.add_stream(self.codec, self.rate, self.options | {"threads": "1"})
        stream.height, stream.width = self._stored(self.pictures[0]).shape[:2]
        stream.pix_fmt = self.pixel_format
        levels = stream.codec_context.color_range = ColorRange.JPEG if self.full_range else ColorRange.MPEG
        stream.codec_context.sample_aspect_ratio = self.aspect
        steady = np.allclose(self.times * float(self.rate), np.round(self.times * float(self.rate)), atol=0.01)
        tick = stream.codec_context.time_base = 1 / self.rate if steady else Fraction(1, 1000)
        if self.quarter_turns or self.mirrored:
            stream.set_display_rotation(90 * self.quarter_turns, hflip=self.mirrored)
        packets = []
        for time, picture in zip(self.times, self.pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(self._stored(picture), "bgr24")
            frame = frame.reformat(format=self.pixel_format, dst_color_range=levels, threads=1)
            frame.pts, frame.time_base = round(time / tick), tick
            packets += stream.encode(frame)
        packets += stream.encode()
        for number in self.damaged:
            content = bytearray(packets[number])
            content[-12:-4] = b"\xff" * 8
            packets[number].update(bytes(content))
        return packets

    def _sound_packets(self, container):
        stream = container.add_stream(self.sound_codec, self.sound_rate, layout=self.layout)
        start = round(self.sound_start * SAMPLE_RATE)
        channels = np.repeat(self.samples[start:], stream.layout.nb_channels)[None]
        frame = av.AudioFrame.from_ndarray(channels, "s16", self.layout)
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, start, Fraction(1, SAMPLE_RATE)
        return stream.encode(frame) + stream.encode()

    def redrawn(self, draw, **changes):
        """With draw(picture, share of the clip that has passed) in place of each picture."""
        pictures = [
            draw(picture, time / self.times[-1]) for picture, time in zip(self.pictures, self.times, strict=True)
        ]
        return replace(self, pictures=pictures, **changes)

    def at(self, times, **changes):
        """With the nearest picture at each of these times."""
        nearest = np.abs(times[:, None] - self.times).argmin(axis=1)
        return replace(self, pictures=[self.pictures[i] for i in nearest], times=times, **changes)


def stored_as(**changes):
    return lambda clip: replace(clip, **changes)


def at_rate(rate):
    return lambda clip: clip.at(np.arange(0, clip.times[-1] + 0.01, float(1 / rate)), rate=rate)


def variable_rate(clip):
    """Every other frame is shown twice in the first half, and every fifth is dropped in the second."""
    half = len(clip.times) // 2
    times = [*clip.times[:half], *clip.times[:half:2] + 0.011, *np.delete(clip.times[half:], np.s_[2::5])]
    return clip.at(np.sort(times))


def interlaced(clip):
    """The odd lines are half a frame later."""
    woven = [picture.copy() for picture in clip.pictures]
    for picture, later in zip(woven, clip.pictures[1:], strict=False):
        picture[1::2] = cv2.addWeighted(picture[1::2], 0.5, later[1::2], 0.5, 0)
    return replace(clip, pictures=woven, options=clip.options | {"flags": "+ildct+ilme"})


def framed(clip, size, scale=1, shift=(0, 0), **changes):
    """Enlarged and moved, in a frame of another width and height."""
    matrix = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]], float)

    def draw(picture, _):
        return cv2.warpAffine(picture, matrix, size, borderValue=(WALL,) * 3)

    return clip.redrawn(draw, scale=scale, shift=shift, **changes)


def odd_size(clip):
    height, width = clip.pictures[0].shape[:2]
    return framed(clip, (width - 7, height - 3), pixel_format="yuv444p")


def enlarged(width, height):
    return lambda clip: framed(clip, (width, height), height / len(clip.pictures[0]), (width // 8, 0))


def at_the_edge(clip):
    """The frame ends at the cheek."""
    height, width = clip.pictures[0].shape[:2]
    return framed(clip, (width, height), shift=(-round(0.27 * width), 0))


def blank_start(clip):
    return clip.redrawn(lambda picture, share: picture if share > 0.1 else np.zeros_like(picture))


def leaves_and_returns(clip):
    """The talker slides out of the picture to the left, and is back by a sixth of the way through."""

    def draw(picture, share):
        height, width = picture.shape[:2]
        away = np.interp(share, (0.01, 0.06, 0.11, 0.16), (0, width, width, 0))
        return cv2.warpAffine(picture, np.array([[1, 0, -away], [0, 1, 0]]), (width, height), borderValue=(WALL,) * 3)

    return clip.redrawn(draw)


def beside(clip, other, size):
    """Another person on the right, `size` times as large, in a list of pictures that repeats."""
    height, width = clip.pictures[0].shape[:2]
    matrix = np.array([[size, 0, (1 - size) * width / 2], [0, size, (1 - size) * height / 2]])
    others = [cv2.warpAffine(picture, matrix, (width, height), borderValue=(WALL,) * 3) for picture in other]
    return replace(clip, pictures=[np.hstack([one, others[i % len(others)]]) for i, one in enumerate(clip.pictures)])


MPEG = {"qmin": "1", "qmax": "2"}

ALTERATIONS = {
    "turned 90°": stored_as(quarter_turns=1),
    "turned 180°": stored_as(quarter_turns=2),
    "turned 270°": stored_as(quarter_turns=3, suffix=".mov"),
    "turned and mirrored": stored_as(quarter_turns=1, mirrored=True),
    "variable frame rate": variable_rate,
    "24 fps": at_rate(Fraction(24)),
    "29.97 fps": at_rate(Fraction(30000, 1001)),
    "30 fps": at_rate(Fraction(30)),
    "60 fps": at_rate(Fraction(60)),
    "wide pixels": stored_as(aspect=Fraction(4, 3)),
    "narrow pixels on their side": stored_as(aspect=Fraction(3, 4), quarter_turns=1),
    "interlaced": interlaced,
    "10-bit": stored_as(pixel_format="yuv420p10le"),
    "full range": stored_as(full_range=True),
    "grey": stored_as(pixel_format="gray", full_range=True, codec="ffv1", options={}, suffix=".mkv"),
    "RGB": stored_as(pixel_format="rgb24", full_range=True, codec="libx264rgb"),
    "odd size": odd_size,
    "1080p": enlarged(1920, 1080),
    "MPEG": stored_as(suffix=".mpg", codec="mpeg2video", options=MPEG, sound_codec="mp2"),
    "MOV": stored_as(suffix=".mov", codec="mjpeg", options=MPEG, full_range=True, sound_codec="pcm_s16le"),
    "AVI": stored_as(suffix=".avi", codec="mpeg4", options=MPEG, sound_codec="pcm_s16le"),
    "MKV": stored_as(suffix=".mkv", options={"crf": "16", "preset": "veryfast"}, sound_codec="flac"),
    "WebM": stored_as(
        suffix=".webm",
        codec="libvpx-vp9",
        options={"crf": "10", "b": "0", "deadline": "realtime", "cpu-used": "8"},
        sound_codec="libopus",
    ),
    "at the edge": at_the_edge,
    "blank first frames": blank_start,
    "leaves and returns": leaves_and_returns,
    "a smaller face talks too": lambda clip: beside(clip, [picture[:, ::-1] for picture in clip.pictures[::-1]], 0.7),
    "a larger face keeps still": lambda clip: beside(clip, [clip.pictures[0][:, ::-1]], 1.3),
    "damaged blocks": stored_as(damaged=(5, 20, 35), options={"crf": "16", "preset": "ultrafast", "g": "12"}),
}

SOUND_ALTERATIONS = {
    "sound starts late": stored_as(sound_start=0.15, suffix=".mkv"),
    "sound ends early": lambda clip: replace(clip, samples=clip.samples[: -SAMPLE_RATE // 5]),
    "22 kHz mono": stored_as(sound_rate=22_050, layout="mono"),
    "96 kHz 5.1": stored_as(sound_rate=96_000, layout="5.1", sound_codec="pcm_s24le", suffix=".mov"),
}
