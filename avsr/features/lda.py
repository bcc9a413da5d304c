"""Linear discriminant analysis, with HMM states as the classes."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse

from avsr.arrays import Floats, Ints
from avsr.errors import AvsrError
from avsr.features.affine import Affine

RIDGE = 1e-6
"""Added to the within-class variances, as a share of each feature's variance: features may repeat or never change."""


@dataclass(frozen=True)
class LdaStatistics:
    counts: Floats
    """(classes,)"""
    sums: Floats
    """(classes, dims)"""
    scatter: Floats
    """(dims, dims) of all frames."""

    @classmethod
    def of(cls, frames: Floats, labels: Ints, classes: int) -> "LdaStatistics":
        frames = frames.astype(float)
        members = scipy.sparse.csc_array(
            (np.ones(len(labels)), labels, np.arange(len(labels) + 1)), shape=(classes, len(labels))
        )
        return cls(members.sum(axis=1), members @ frames, frames.T @ frames)

    def __add__(self, other: "LdaStatistics") -> "LdaStatistics":
        return LdaStatistics(self.counts + other.counts, self.sums + other.sums, self.scatter + other.scatter)


def fit_lda(statistics: LdaStatistics) -> Affine:
    """All directions, the most telling first. Outputs have mean zero and variance one within the classes."""
    frames = statistics.counts.sum()
    if frames == 0:
        raise AvsrError(
            "there is nothing to train on: no training utterance has both a usable picture and an alignment"
        )
    mean = statistics.sums.sum(axis=0) / frames
    total = statistics.scatter / frames - np.outer(mean, mean)
    centres = statistics.sums / np.maximum(statistics.counts, 1)[:, None] - mean
    between = (centres.T * statistics.counts) @ centres / frames
    variances = np.diag(total)
    within = total - between + RIDGE * np.diag(variances + RIDGE * (variances.mean() + 1))
    directions = scipy.linalg.eigh(between, within)[1][:, ::-1]
    directions = directions * np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(len(mean))])
    return Affine.of(directions, -mean @ directions)
