"""The weak learner of both localisers: a small tree that asks every sample the same questions.

A question is whether a feature's code is above a threshold. The answers, read as a binary number, are the leaf.
"""

import numpy as np

from avsr.arrays import Array, Floats, Ints
from avsr.jit import kernel
from avsr.tracking.detectors.localiser.haar import LEVELS

SMOOTHING = 20.0  # samples' worth of zeros in every leaf, so that a leaf with few samples says little


@kernel
def grow_tree(codes: Array, candidates: Ints, targets: Array, weights: Floats) -> tuple[Ints, Ints, Ints]:
    """Choose the questions that most reduce the weighted squared error, one level at a time.

    `codes` is (features, samples), and `candidates` (depth, tries) names the features to try at each level.
    Targets are complex, and weights are about 1. Returns features and thresholds, (depth,), and each sample's leaf.
    """
    depth = len(candidates)
    features, thresholds = np.zeros(depth, np.int64), np.zeros(depth, np.int64)
    leaves = np.zeros(len(targets), np.int64)
    weighted = targets * weights
    for level in range(depth):
        best = -1.0
        for feature in candidates[level]:
            sums, counts = np.zeros((1 << level, LEVELS), np.complex128), np.zeros((1 << level, LEVELS))
            for sample, code in enumerate(codes[feature]):
                sums[leaves[sample], code] += weighted[sample]
                counts[leaves[sample], code] += weights[sample]
            gains = _gains(sums, counts)
            if gains.max() > best:
                best, features[level], thresholds[level] = gains.max(), feature, gains.argmax()
        for sample, code in enumerate(codes[features[level]]):
            leaves[sample] = 2 * leaves[sample] + (code > thresholds[level])
    return features, thresholds, leaves


@kernel
def _gains(sums: Array, counts: Floats) -> Floats:
    """For each threshold, the squared error that splitting every leaf there explains."""
    gains = np.zeros(LEVELS)
    for leaf in range(len(sums)):
        low, low_count, high, high_count = 0j, SMOOTHING, sums[leaf].sum(), counts[leaf].sum() + SMOOTHING
        for code in range(LEVELS):
            low, low_count = low + sums[leaf, code], low_count + counts[leaf, code]
            high, high_count = high - sums[leaf, code], high_count - counts[leaf, code]
            gains[code] += (low.real**2 + low.imag**2) / low_count + (high.real**2 + high.imag**2) / high_count
    return gains


@kernel
def leaf_means(leaves: Ints, depth: int, targets: Array, weights: Floats) -> Array:
    """(2 ** depth, outputs): the weighted mean of (samples, outputs) targets in each leaf. Weights match targets."""
    sums = np.zeros((1 << depth, targets.shape[1]), targets.dtype)
    counts = np.full(sums.shape, SMOOTHING)
    for sample, leaf in enumerate(leaves):
        for output in range(targets.shape[1]):
            sums[leaf, output] += weights[sample, output] * targets[sample, output]
            counts[leaf, output] += weights[sample, output]
    sums /= counts
    return sums
