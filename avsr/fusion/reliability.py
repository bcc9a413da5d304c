"""Stream weights that follow each stream's reliability, frame by frame.

A stream's weight is the exponential of a weighted sum of cues: how far its best scores stand apart and, for sound, an
estimate of the SNR. The sums are fitted so that the weighted scores tell the true states of noisy held-out frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.features.timing import moving_average
from avsr.fusion.snr import SnrEstimator

RIVAL = 20
"""The spread of a frame's scores is the gap between its best state and the one this far down."""
SMOOTH_SECONDS = 0.2
CUES = 3
CAUTION = 1e-3
"""Pulls toward zero the part of a cue that tells nothing."""


class Evidence(NamedTuple):
    cues: Floats
    """(frames, streams, CUES)"""
    scores: Floats
    """(frames, streams, densities)"""
    labels: Ints
    """(frames,) densities."""


@dataclass(frozen=True)
class Reliability:
    rate: float
    hears: tuple[bool, ...]
    """Which streams are sound."""
    snr: SnrEstimator | None = None
    coefficients: Floats | None = None
    """(streams, CUES), once fitted."""

    def cues(self, features: Sequence[Floats], scores: Sequence[Floats]) -> Floats:
        """(frames, streams, CUES) of one utterance, from each stream's features and (frames, densities) scores."""
        cues = np.zeros((len(features[0]), len(features), CUES))
        for stream, (frames, table) in enumerate(zip(features, scores, strict=True)):
            rank = max(table.shape[1] - RIVAL, 0)
            top = np.partition(table, rank, axis=1)[:, rank:]
            cues[:, stream, 0] = 1
            cues[:, stream, 1:2] = moving_average(np.log1p(np.ptp(top, axis=1))[:, None], SMOOTH_SECONDS * self.rate)
            if self.snr and self.hears[stream]:
                cues[:, stream, 2] = self.snr(frames, self.rate) / 10
        return cues

    def __call__(self, cues: Floats) -> Floats:
        """(frames, streams) weights. Only their ratios within a frame matter."""
        assert self.coefficients is not None
        return np.asarray(np.exp((cues * self.coefficients).sum(axis=2)))


def fit_coefficients(parts: Sequence[Evidence]) -> Floats:
    """Minimise the cross-entropy of the labels under the weighted sum of the streams' scores."""
    from scipy.optimize import minimize

    cues, scores, labels = map(np.concatenate, zip(*parts, strict=True))
    scores -= scores.max(axis=2, keepdims=True)
    centre = cues.mean(axis=0) * (np.arange(CUES) > 0)
    cues, frames = cues - centre, np.arange(len(labels))

    def loss(flat: Floats) -> tuple[float, Floats]:
        coefficients = flat.reshape(centre.shape)
        weights = np.exp((cues * coefficients).sum(axis=2)).astype(np.float32)
        logits = np.einsum("fs,fsd->fd", weights, scores)
        logits -= logits.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(logits, -50))
        totals = shares.sum(axis=1)
        by_weight = np.einsum("fd,fsd->fs", shares, scores) / totals[:, None] - scores[frames, :, labels]
        slopes = coefficients * (np.arange(CUES) > 0)
        value = np.mean(np.log(totals) - logits[frames, labels], dtype=float) + CAUTION * (slopes**2).sum()
        return value, (np.mean((by_weight * weights)[..., None] * cues, axis=0) + 2 * CAUTION * slopes).ravel()

    start = np.where(np.arange(CUES) > 0, 0, -2.0) * np.ones_like(centre)
    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", bounds=[(-8, 8)] * start.size, tol=1e-5)
    coefficients: Floats = found.x.reshape(centre.shape)
    coefficients[:, 0] -= (coefficients * centre).sum(axis=1)
    return coefficients
