"""A simulated side view for a corpus that has only frontal video.

It holds nothing that the frontal picture lacks, such as how far the lips stand out. It exercises the multi-view
studies on real speech, and says nothing about real profile cameras.
"""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from avsr.arrays import Pixels
from avsr.blocks import LocalBlocks
from avsr.corpus.encoding import named_random, write_video
from avsr.corpus.grammar import sibling_grammar
from avsr.corpus.manifest import Corpus, Utterance, read_manifest, write_manifest
from avsr.corpus.replacing import corpus_folder, replacing
from avsr.errors import AvsrError, ClipError
from avsr.features.dct import ROI_SIZE
from avsr.files import Location, absolute, exists, read_text
from avsr.tracking.tracker import track_mouth

logger = logging.getLogger(__name__)

ORIGIN = "simulated"
STREAM = "right"
REACH = 11  # pixels from the middle of a frontal mouth picture to just past the corner of the lips
ARC = np.radians(60)  # how far around the face that is
SENSOR_NOISE = 2.0  # grey levels; a second camera would not share the first one's noise
CRF = 12  # nearly lossless, since every pixel of so small a picture counts


def simulate(manifest: Location, folder: Location, *, detector: str | None = None) -> Path:
    """Write `folder`/corpus.csv: the same corpus with a simulated `right` view. Return its path.

    A clip that cannot be tracked is named, and its cell left empty.
    """
    corpus = read_manifest(manifest)
    frontal = _frontal_stream(corpus)
    target = corpus_folder(folder) / "corpus.csv"
    if Path(absolute(manifest)).resolve() == target.resolve():
        raise AvsrError(f"{target} would be written over itself; choose another folder")
    if STREAM in corpus.streams:
        logger.info('The simulated view takes the place of the "%s" column of %s', STREAM, corpus.path)
    clips, grammar = Path(absolute(target.parent / ORIGIN)), Path(sibling_grammar(target))
    with replacing(target, grammar):
        clips.mkdir(parents=True, exist_ok=True)
        add = partial(_add_view, clips=clips, frontal=frontal, view=corpus.streams[frontal], detector=detector)
        added = LocalBlocks(corpus.utterances).results(add)
        rows = list(tqdm(added, "simulated view", len(corpus.utterances), unit="clip", disable=None))
        done = sum(STREAM in row.media for row in rows)
        if not done:
            raise AvsrError(f"no mouth was tracked in any clip of {corpus.path}; `avsr check` lists its problems")
        logger.info("%d of %d utterances have a simulated view", done, len(rows))
        if exists(source := sibling_grammar(manifest)):
            grammar.write_text(read_text(source), encoding="utf-8")
        write_manifest(target, rows, corpus.streams | {STREAM: "mouth"})
    return target


def side_view(roi: Pixels) -> Pixels:
    """The talker's right half of a frontal mouth picture, wrapped on a cylinder and seen from the right.

    The middle of the lips comes to lie at the picture's right edge, where it is foreshortened most.
    """
    depth = np.linspace(np.cos(ARC), 1, ROI_SIZE)
    columns = (ROI_SIZE - 1) / 2 - REACH * np.sqrt(1 - depth**2) / np.sin(ARC)
    across, down = np.meshgrid(columns.astype(np.float32), np.arange(ROI_SIZE, dtype=np.float32))
    return np.asarray(cv2.remap(roi, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _frontal_stream(corpus: Corpus) -> str:
    if corpus.streams.get("frontal") in ("frontal", "mouth", "auto"):
        return "frontal"
    for name, kind in corpus.streams.items():
        if kind == "frontal":
            return name
    raise AvsrError(f'{corpus.path} has no frontal video; head its column "frontal" or "NAME:frontal"')


def _add_view(utterance: Utterance, clips: Path, frontal: str, view: str, detector: str | None) -> Utterance:
    media = {name: path for name, path in utterance.media.items() if name != STREAM}
    if frontal not in media:
        return replace(utterance, media=media)
    try:
        track = track_mouth(media[frontal], view=view, detector=detector)
    except ClipError as error:
        logger.warning("%s has no simulated view: %s", utterance.id, error)
        return replace(utterance, media=media)
    sides = np.array([side_view(roi) for roi in track.rois])
    noise = named_random(utterance.id).normal(0, SENSOR_NOISE, sides.shape) * (track.confidence > 0)[:, None, None]
    pictures = np.clip(np.rint(sides + noise), 0, 255).astype(np.uint8)[..., None].repeat(3, axis=-1)
    # A file's clock starts at its first frame, so that frame is shown from the start of the source.
    times = [0.0, *track.times[1:]]
    rate = max(1, round((len(times) - 1) / (times[-1] or 1)))
    path = clips / f"{utterance.line:06}.mp4"  # an id need not be fit for a file name
    write_video(path, zip(times, pictures, strict=True), size=ROI_SIZE, rate=rate, crf=CRF, origin=ORIGIN)
    return replace(utterance, media=media | {STREAM: str(path)})
