"""Likelihood equalisation: equation 3 of the coupled-HMM paper.

It maps each stream's log-likelihoods to the first stream's mean and spread: (log b - μ) σ₀ / σ + μ₀. The shift is the
same for every path, so a search needs only the factor σ₀ / σ, which multiplies the stream's weight.
"""

import numpy as np

from avsr.arrays import Floats
from avsr.hmm.emissions import Batch, log_likelihoods
from avsr.hmm.model import Hmm

EVERY = 7
"""One frame in this many is scored. Neighbouring frames say nearly the same."""


def score_moments(hmm: Hmm, batch: Batch) -> Floats:
    """(streams, 3) the count, sum and sum of squares of log-likelihoods over all densities and frames. They add."""
    moments = []
    for index, (mixtures, features) in enumerate(zip(hmm.streams, hmm.split(batch.features), strict=True)):
        scores = log_likelihoods(mixtures, features[batch.presence[:, index] > 0][::EVERY]).astype(float)
        moments.append((scores.size, scores.sum(), np.vdot(scores, scores)))
    return np.array(moments)


def equalising_factors(moments: Floats) -> tuple[float, ...]:
    """σ₀ / σ for each stream."""
    count, total, squares = moments.T
    spreads = np.sqrt(np.maximum(squares / count - (total / count) ** 2, np.finfo(float).eps))
    return tuple((spreads[0] / spreads).tolist())
