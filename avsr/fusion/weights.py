"""Stream weights, frame by frame."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from avsr.arrays import Floats


def frame_weights(weights: Sequence[float], presence: Floats) -> Floats:
    """(frames, streams) weights. Where a stream is absent the others share its weight, so decoding goes on."""
    wanted = presence * np.array(weights, np.float32)
    wanted = np.where(wanted.any(axis=1, keepdims=True), wanted, presence)
    return np.asarray(wanted / np.maximum(wanted.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny) * sum(weights))


def weight_grid(streams: int, steps: int) -> list[tuple[float, ...]]:
    """Every way to share a weight of one among the streams in `steps` equal parts, the first stream's rising."""
    bars = combinations(range(steps + streams - 1), streams - 1)
    return [tuple(np.round((np.diff([-1, *cut, steps + streams - 1]) - 1) / steps, 6).tolist()) for cut in bars]
