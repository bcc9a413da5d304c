"""fMLLR: one affine transform of a talker's features that makes them likelier under a model (Gales, 1998)."""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.features.affine import Affine
from avsr.hmm.mixtures import Mixtures

PRIOR_FRAMES_PER_DIM = 30
"""Frames drawn from the model itself that are added to a talker's, so that little data moves the transform little."""
SWEEPS = 10


@dataclass(frozen=True)
class AdaptationStatistics:
    """With x a frame followed by a one. They add."""

    frames: float
    crossed: Floats
    """(dims, dims + 1) the sum of mean / variance times x."""
    scatters: Floats
    """(dims, dims + 1, dims + 1) for each dimension, the sum of x xᵀ / variance."""

    @classmethod
    def of(cls, mixtures: Mixtures, features: Floats, densities: Ints) -> "AdaptationStatistics":
        """From (frames, dims) features and the density that each is aligned to."""
        from scipy.special import softmax

        means, precisions = mixtures.means[densities], 1 / mixtures.variances[densities]
        distances = ((features[:, None] - means) ** 2 * precisions).sum(axis=2)
        weighted = softmax(mixtures.log_constants()[densities] - distances / 2, axis=1)[..., None] * precisions
        x = np.column_stack([features, np.ones(len(features))])
        scatters = np.array([(x.T * precision) @ x for precision in weighted.sum(axis=1).T])
        return cls(len(x), (weighted * means).sum(axis=1).T @ x, scatters)

    def __add__(self, other: "AdaptationStatistics") -> "AdaptationStatistics":
        return AdaptationStatistics(
            self.frames + other.frames, self.crossed + other.crossed, self.scatters + other.scatters
        )


def fit_adaptation(statistics: AdaptationStatistics, mixtures: Mixtures) -> Affine:
    """Maximise the likelihood one row at a time, starting from no change."""
    dims = mixtures.dims
    total = statistics + _of_the_model(mixtures, PRIOR_FRAMES_PER_DIM * dims)
    inverses, transform = np.linalg.inv(total.scatters), np.eye(dims, dims + 1)
    for row in np.tile(np.arange(dims), SWEEPS):
        cofactors = np.append(np.linalg.inv(transform[:, :dims])[:, row], 0)
        a, b = cofactors @ inverses[row] @ cofactors, cofactors @ inverses[row] @ total.crossed[row]
        step = (np.sqrt(b * b + 4 * a * total.frames) - b) / (2 * a)
        transform[row] = (step * cofactors + total.crossed[row]) @ inverses[row]
    return Affine.of(transform[:, :dims].T, transform[:, dims])


def _of_the_model(mixtures: Mixtures, frames: float) -> AdaptationStatistics:
    """The expected statistics of frames that fit the model perfectly."""
    dims = mixtures.dims
    means, variances = (x.reshape(-1, dims).astype(float) for x in (mixtures.means, mixtures.variances))
    weighted = (frames * mixtures.weights.ravel() / len(mixtures.weights))[:, None] / variances
    x = np.column_stack([means, np.ones(len(means))])
    scatters = [(x.T * own) @ x + np.diag(np.append(own @ variances, 0)) for own in weighted.T]
    return AdaptationStatistics(frames, (weighted * means).T @ x, np.array(scatters))
