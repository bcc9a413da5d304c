"""A first segmentation, made with no model."""

from collections.abc import Sequence

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.hmm.model import SILENCE, Topology

REST_FRAMES = 5
"""The frames at each end that show what rest looks or sounds like."""
STRAY_SHARE = 0.02
"""The share of active frames at each end that may be a breath or a click."""


def even_labels(topology: Topology, words: Sequence[str], features: Floats) -> Ints:
    """(frames,) states: the words' spread evenly over the frames that differ from rest, and `sil`'s on either side.

    Spread over the whole utterance instead, first and last words keep the silence for good: on GRID that makes five
    times the errors.
    """
    if not len(features):
        return np.zeros(0, int)
    rest = np.concatenate([features[:REST_FRAMES], features[-REST_FRAMES:]]).mean(axis=0)
    activity = np.linalg.norm(features - rest, axis=1)
    active = np.cumsum(activity >= np.percentile(activity, [10, 90]).mean())
    start, end = np.searchsorted(active, np.array([STRAY_SHARE, 1 - STRAY_SHARE]) * active[-1])
    spans = ([SILENCE], start), (words or [SILENCE], end - start), ([SILENCE], len(features) - end)
    return np.concatenate([_spread(topology, units, frames) for units, frames in spans])


def _spread(topology: Topology, units: Sequence[str], frames: int) -> Ints:
    states = np.concatenate([np.arange(*topology.first_state[i : i + 2]) for i in map(topology.names.index, units)])
    return states[np.arange(frames) * len(states) // max(frames, 1)]
