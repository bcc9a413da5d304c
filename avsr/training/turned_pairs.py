"""What the regression for a turning head is fitted on: every camera's pictures, beside one camera's features."""

import zlib
from collections.abc import Iterator

import numpy as np

from avsr.arrays import Floats
from avsr.channels import StreamFeatures, Take
from avsr.corpus.splits import draw
from avsr.errors import AvsrError
from avsr.features.dct import COEFFICIENTS
from avsr.features.warps import random_warps
from avsr.fusion.turns import LOOKS, facing, looks, pictures, visibility, with_looks
from avsr.neural.regressor import Regressor, fit_regressor
from avsr.recording import Recording
from avsr.tracking.placement import YAW

MOST_PAIRS = 300_000
"""One worker holds them: 230 MB at N = 60. A larger corpus is sampled."""
COPIES = 4
WARP_SIZE = 3.0
"""The tracker errs this many times more than usual in the middle of a turn."""
STRANGER_SHARE = 0.2
"""Of the copies, in which the talker's looks are known from the other angle alone, as in a clip that never turns."""


def count_pairs(takes: list[Take]) -> int:
    return COPIES * sum(len(recording.times) for take in takes for recording in take.recordings.values())


def make_pairs(features: StreamFeatures, share: float, takes: list[Take]) -> list[Floats]:
    """Blocks of rows, each a regressor's input and then its target, from a seeded `share` of the utterances."""
    chosen = [take for take in takes if features.stream in take.recordings and draw(f"turns:{take.id}") < share]
    return [pairs for take in chosen for stream in take.recordings for pairs in _pairs(features, take, stream)]


def fit_pairs(blocks: list[Floats]) -> Regressor:
    if not blocks:
        raise AvsrError("no training utterance has pictures from which a turning head could be learnt")
    return fit_regressor(*np.hsplit(np.concatenate(blocks, dtype=np.float32), [COEFFICIENTS + LOOKS]))


def _pairs(features: StreamFeatures, take: Take, stream: str) -> Iterator[Floats]:
    home, other = take.recordings[features.stream], take.recordings[stream]
    usable = (visibility(other) > 0) & (features.presence(home, other.times) > 0)
    if not usable.any():
        return
    coefficients, targets = pictures(other), features(home, other.times)
    own = facing(other, YAW[features.source.kind])
    if own.any() and (own[usable] == 0).any():  # footage of a turn, which is read just as it will be in a test
        targets, known = targets - np.average(targets, axis=0, weights=own), looks(coefficients, own)
        usable &= own == 0
    else:
        targets, known = targets - np.average(targets, axis=0, weights=usable), _looks(home)
    random = np.random.default_rng(zlib.crc32(f"{take.id} {stream}".encode()))
    for _ in range(COPIES):
        moved = coefficients[usable] @ random.choice(random_warps(WARP_SIZE))
        yield np.hstack(
            [with_looks(moved, _looks(other) if random.random() < STRANGER_SHARE else known), targets[usable]]
        )


def _looks(recording: Recording) -> Floats:
    return looks(pictures(recording), visibility(recording))
