"""Figure 12 of the multi-view paper: one view's mouth pictures regressed to another's, over λ and training size."""

import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np

from avsr.arrays import Floats, Pixels
from avsr.blocks import Blocks
from avsr.channels import Take
from avsr.errors import AvsrError
from avsr.features.dct import ROI_SIZE
from avsr.features.timing import resample
from avsr.fusion.regression import Gram, fit_view_map

EXAMPLES = 3
WHITE = 255


@dataclass(frozen=True)
class RoiPictures:
    sources: Pixels
    """(examples, 32, 32) from utterances that were not trained on."""
    targets: Pixels
    """(examples, 32, 32) what the other camera saw."""
    estimates: Pixels
    """(sizes, ridges, examples, 32, 32)"""
    sizes: tuple[int, ...]
    """How many picture pairs each regression was fitted on."""
    ridges: tuple[float, ...]


def roi_regression(
    training: Blocks[list[Take]],
    unseen: Blocks[list[Take]],
    source: str,
    target: str,
    *,
    sizes: tuple[int, ...],
    ridges: tuple[float, ...],
) -> RoiPictures:
    """Pixels run from 0 to 1. A size is met on average by a seeded draw, or else is all that there is."""
    available = training.total(lambda takes: sum(len(_pairs(take, source, target)) for take in takes))
    examples = [pair for pairs in unseen.results(partial(_examples, source, target)) for pair in pairs][:EXAMPLES]
    if not available or not examples:
        raise AvsrError(f'"{source}" and "{target}" have no synchronous pictures to regress')
    shown, wanted = np.hsplit(np.array(examples), 2)
    shares = sorted({min(size / available, 1) for size in sizes})
    grams = [training.total(partial(_gram, source, target, share)) for share in shares]
    estimates = np.array([[fit_view_map(gram, ridge=ridge)(shown) for ridge in ridges] for gram in grams])
    counts = tuple(round(gram.source[-1, -1]) for gram in grams)
    return RoiPictures(_pictures(shown), _pictures(wanted), _pictures(estimates), counts, ridges)


def _pairs(take: Take, source: str, target: str) -> Floats:
    """(frames, 2048) the two views' pixels side by side, where both see a mouth."""
    first, second = take.recordings.get(source), take.recordings.get(target)
    if first is None or second is None or first.rois is None or second.rois is None:
        return np.zeros((0, 2 * ROI_SIZE**2), np.float32)
    seen = (first.confidence > 0) & (np.interp(first.times, second.times, second.confidence, 0, 0) > 0)
    other = resample(second.rois.reshape(len(second.rois), -1).astype(np.float32), second.times, first.times)
    return np.asarray(np.hstack([first.rois.reshape(len(first.rois), -1), other])[seen] / WHITE)


def _examples(source: str, target: str, takes: list[Take]) -> list[Floats]:
    spaced = (_pairs(take, source, target) for take in takes[:: max(1, len(takes) // EXAMPLES)])
    return [pairs[len(pairs) // 2] for pairs in spaced if len(pairs)]


def _gram(source: str, target: str, share: float, takes: list[Take]) -> Gram:
    drawn = []
    for take in takes:
        pairs = _pairs(take, source, target)
        drawn.append(pairs[np.random.default_rng(zlib.crc32(take.id.encode())).random(len(pairs)) < share])
    return Gram.of(*np.hsplit(np.concatenate(drawn), 2))


def _pictures(values: Floats) -> Pixels:
    pixels = np.asarray(np.clip(values * WHITE + 0.5, 0, WHITE), np.uint8)
    return pixels.reshape(*values.shape[:-1], ROI_SIZE, ROI_SIZE)
