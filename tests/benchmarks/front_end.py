"""Tracking and DCT, against Viola-Jones on every frame and against decoding alone."""

import tempfile
from dataclasses import replace
from pathlib import Path

import av
import cv2

from avsr.corpus.manifest import read_manifest
from avsr.front_end import extract
from avsr.media import open_media
from avsr.recording import Source
from avsr.tracking.tracker import track_mouth
from tests.benchmarks.timing import medians
from tests.support.footage import Footage, enlarged

CLIPS, LARGE_CLIPS = 30, 2
SMALLEST_FACE, TUNED_FACE = 30, 60  # the usual setting, and one that suits GRID's large faces


def write_1080p(clip, stem):
    """Compressed as usual, since that sets the cost of decoding."""
    return replace(enlarged(1920, 1080)(Footage.read(clip)), options={"crf": "23", "preset": "veryfast"}).write(stem)


def decode(paths):
    frames = 0
    for path in paths:
        with av.open(path) as container:
            container.streams.video[0].codec_context.thread_count = 1
            frames += sum(1 for _ in container.decode(video=0))
    return frames


def front_end(paths):
    return sum(len(extract(path, Source("frontal")).features) for path in paths)


def viola_jones(path, cascade, smallest=SMALLEST_FACE):
    """Each frame's face box, from OpenCV's detector at full size."""
    with open_media(path) as media:
        found = [cascade.detectMultiScale(frame.luma, 1.1, 3, minSize=(smallest, smallest)) for frame in media.frames()]
    return [max(boxes, key=lambda box: box[2]) for boxes in found]


def decode_share(name, paths):
    assert decode(paths) == front_end(paths)
    alone, whole = medians(
        {
            f"decoding {len(paths)} {name} clips": lambda: decode(paths),
            "with tracking and DCT": lambda: front_end(paths),
        }
    )
    return alone / whole


def measure(data: Path) -> dict[str, float]:
    cv2.setNumThreads(1)
    clips = [one.media["frontal"] for one in read_manifest(data / "grid" / "corpus.csv").split("heldout")[:CLIPS]]
    cascade = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")))
    centres = track_mouth(clips[0], view="frontal").centres
    for (x, y), (left, top, width, height) in zip(centres, viola_jones(clips[0], cascade), strict=True):
        assert 0.4 < (x - left) / width < 0.6
        assert 0.7 < (y - top) / height < 0.95
    peer, _, ours = medians(
        {
            "Viola-Jones on every frame of one clip": lambda: viola_jones(clips[0], cascade),
            f"the same, with no face under {TUNED_FACE} pixels": lambda: viola_jones(clips[0], cascade, TUNED_FACE),
            "tracking and DCT": lambda: front_end(clips[:1]),
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        large = [write_1080p(clip, Path(folder, str(number))) for number, clip in enumerate(clips[:LARGE_CLIPS])]
        return {
            "front_end_vs_viola_jones": peer / ours,
            "decode_share_of_front_end": decode_share("360×288", clips),
            "decode_share_of_front_end_1080p": decode_share("1080p", large),
        }
