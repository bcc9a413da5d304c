"""Diagonal Gaussian mixtures: the model, its statistics and its update."""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.jit import frozen, inner_loop

VARIANCE_FLOOR = 0.01
"""As a share of each dimension's variance over all frames, as in HTK."""
SMALLEST_VARIANCE = 1e-6
"""For a feature that never changes, whose global variance is zero."""
WEIGHT_FLOOR = 1e-5
"""Keeps the logarithm of a starved component's weight finite."""
FEWEST_FRAMES = 1e-2
"""A component with less occupancy than this keeps its old mean and variance."""
SPLIT_OFFSET = 0.2
"""How far the halves of a split component move apart, in standard deviations, as in HTK."""
SHRINKAGE = 15.0
"""Frames' worth of its state's variance in each component's. Most components see only tens of frames."""
NEGLIGIBLE = 1e-4
"""A posterior below this adds nothing to the statistics."""


@dataclass(frozen=True, eq=False)
class Mixtures:
    """One stream's emission densities. Its arrays must not be changed: the search keeps a copy in its own layout."""

    weights: Floats
    """(densities, components)"""
    means: Floats
    """(densities, components, dims)"""
    variances: Floats
    """(densities, components, dims)"""

    @property
    def dims(self) -> int:
        return int(self.means.shape[2])

    def log_constants(self) -> Floats:
        """(densities, components) log of each weight times its Gaussian's normaliser."""
        return np.asarray(np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=2, dtype=float))


@dataclass(frozen=True)
class MixtureStatistics:
    """Occupancies, and sums of the frames and their squares, shaped like the mixtures. They add."""

    counts: Floats
    sums: Floats
    squares: Floats

    def __add__(self, other: "MixtureStatistics") -> "MixtureStatistics":
        return MixtureStatistics(self.counts + other.counts, self.sums + other.sums, self.squares + other.squares)


def unit_mixtures(densities: int, dims: int) -> Mixtures:
    """One standard Gaussian per density."""
    shape = (densities, 1, dims)
    return Mixtures(np.ones(shape[:2], np.float32), np.zeros(shape, np.float32), np.ones(shape, np.float32))


def accumulate(
    mixtures: Mixtures, features: Floats, frames: Ints, densities: Ints, shares: Floats
) -> MixtureStatistics:
    """Give `shares[i]` of `features[frames[i]]` to `densities[i]`, divided among its components by their posteriors."""
    shape = mixtures.means.shape
    statistics = MixtureStatistics(np.zeros(shape[:2]), np.zeros(shape), np.zeros(shape))
    _accumulate(
        frozen(mixtures.log_constants(), np.float64),
        frozen(mixtures.means, np.float32),
        frozen(0.5 / mixtures.variances, np.float32),
        frozen(features, np.float32),
        frames.astype(np.uint32),
        densities.astype(np.uint32),
        shares.astype(np.float32),
        np.empty(shape[1]),
        statistics.counts,
        statistics.sums,
        statistics.squares,
    )
    return statistics


@inner_loop
def _accumulate(
    constants: Floats,
    means: Floats,
    half_precisions: Floats,
    features: Floats,
    frames: Ints,
    densities: Ints,
    shares: Floats,
    posteriors: Floats,
    counts: Floats,
    sums: Floats,
    squares: Floats,
) -> None:
    _, components, dims = means.shape
    for i in range(len(frames)):
        frame, density = frames[i], densities[i]
        best = -np.inf
        for m in range(components):
            distance = np.float32(0)
            for d in range(dims):
                gap = features[frame, d] - means[density, m, d]
                distance += gap * gap * half_precisions[density, m, d]
            posteriors[m] = constants[density, m] - distance
            best = max(best, posteriors[m])
        total = 0.0
        for m in range(components):
            posteriors[m] = np.exp(np.float32(posteriors[m] - best))
            total += posteriors[m]
        for m in range(components):
            share = shares[i] * posteriors[m] / total
            if share > NEGLIGIBLE:
                counts[density, m] += share
                for d in range(dims):
                    value = np.float64(features[frame, d])
                    sums[density, m, d] += share * value
                    squares[density, m, d] += share * value * value


def pool(statistics: MixtureStatistics, axis: int | tuple[int, int]) -> tuple[Floats, Floats]:
    """The mean and variance of all the frames along `axis`, which is kept with length one."""
    count = np.maximum(statistics.counts.sum(axis, keepdims=True), FEWEST_FRAMES)[..., None]
    mean = statistics.sums.sum(axis, keepdims=True) / count
    return mean, np.maximum(statistics.squares.sum(axis, keepdims=True) / count - mean**2, SMALLEST_VARIANCE)


def flat_mixtures(statistics: MixtureStatistics) -> Mixtures:
    """Every density is the one Gaussian of all the frames."""
    mean, variance = (np.repeat(x, len(statistics.counts), axis=0).astype(np.float32) for x in pool(statistics, (0, 1)))
    return Mixtures(np.ones((len(mean), 1), np.float32), mean, variance)


def update(mixtures: Mixtures, statistics: MixtureStatistics, *, shrinkage: float = SHRINKAGE) -> Mixtures:
    """The M step. With `shrinkage` zero it is plain maximum likelihood within the floors."""
    fed = (statistics.counts >= FEWEST_FRAMES)[..., None]
    counts = np.maximum(statistics.counts, FEWEST_FRAMES)[..., None]
    means = statistics.sums / counts
    scatter = statistics.squares - statistics.sums * means
    variances = (scatter + shrinkage * pool(statistics, 1)[1]) / (counts + shrinkage)
    variances = np.maximum(variances, np.maximum(VARIANCE_FLOOR * pool(statistics, (0, 1))[1], SMALLEST_VARIANCE))
    weights = np.maximum(counts[..., 0] / counts.sum(axis=1), WEIGHT_FLOOR)
    return Mixtures(
        (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32),
        np.where(fed, means, mixtures.means).astype(np.float32),
        np.where(fed, variances, mixtures.variances).astype(np.float32),
    )


def split(mixtures: Mixtures, components: int) -> Mixtures:
    """Split each density's heaviest component until it has `components`.

    The halves part along the line from the origin, so that changing a feature's sign changes nothing else.
    """
    weights, means, variances = mixtures.weights, mixtures.means, mixtures.variances
    every = np.arange(len(weights))
    while weights.shape[1] < components:
        heaviest = weights.argmax(axis=1)
        weights, means, variances = (
            np.concatenate([x, x[every, heaviest][:, None]], axis=1) for x in (weights, means, variances)
        )
        offset = np.copysign(SPLIT_OFFSET * np.sqrt(variances[:, -1]), means[:, -1])
        for half, sign in ((heaviest, 1), (-1, -1)):
            weights[every, half] /= 2
            means[every, half] += sign * offset
    return Mixtures(weights, means, variances)
