"""Lip shape features: a contour's place along the main ways in which the training contours vary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats
from avsr.errors import AvsrError
from avsr.recording import Recording

ORDER = 11


@dataclass(frozen=True)
class ShapeStatistics:
    scatter: Floats | float
    """(2 points, 2 points) of contours about their utterance's mean, or zero for none. They add."""

    @classmethod
    def of(cls, recordings: Sequence[Recording]) -> "ShapeStatistics":
        moves = (_movements(one.contours, one.confidence) for one in recordings if one.contours is not None)
        return cls(sum((move.T @ move for move in moves), 0.0))

    def __add__(self, other: "ShapeStatistics") -> "ShapeStatistics":
        return ShapeStatistics(self.scatter + other.scatter)


@dataclass(frozen=True)
class ShapeModel:
    modes: Floats
    """(2 points, order)"""

    @property
    def order(self) -> int:
        return int(self.modes.shape[1])

    def __call__(self, contours: Floats, confidence: Floats) -> Floats:
        """(frames, order) float32 parameters of (frames, points, 2) contours."""
        return (_movements(contours, confidence) @ self.modes).astype(np.float32)


def fit_shape_model(statistics: ShapeStatistics) -> ShapeModel:
    if not np.any(statistics.scatter):
        raise AvsrError("shape features need lip contours, and no training utterance has any")
    return ShapeModel(np.linalg.eigh(statistics.scatter)[1][:, ::-1][:, :ORDER].copy())


def _movements(contours: Floats, confidence: Floats) -> Floats:
    """Each contour less the utterance's mean one, flat; zero where there is no mouth to see."""
    flat, seen = contours.reshape(len(contours), -1).astype(float), confidence > 0
    return np.where(seen[:, None], flat - flat[seen].mean(axis=0), 0)
