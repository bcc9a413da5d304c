"""Haar features: the mean of a rectangle less the mean of a part of it, read from an integral image."""

import numpy as np

from avsr.arrays import Array, Ints
from avsr.jit import inner_loop, kernel

LEVELS = 32  # a feature's value is kept as one of this many codes
MIN_DEVIATION = 4.0  # grey levels; keeps noise on a plain backdrop from being scaled up into a pattern
# Columns and rows of cells, and the column and row of the inner cell: edges, lines and a spot.
KINDS = np.array([(2, 1, 0, 0), (1, 2, 0, 0), (3, 1, 1, 0), (1, 3, 0, 1), (3, 3, 1, 1)])


def draw_features(random: np.random.Generator, count: int, reach: int) -> Ints:
    """(count, 8) x0, y0, x1, y1 of the outer and of the inner rectangle, within `reach` pixels of their anchor."""
    kinds = KINDS[random.integers(len(KINDS), size=count)]
    cells = random.integers(1, max(2, reach // 2) + 1, size=(count, 2))
    sizes = cells * kinds[:, :2]
    corners = random.integers(-reach, reach - sizes + 1)
    inner = corners + cells * kinds[:, 2:]
    return np.hstack([corners, corners + sizes, inner, inner + cells]).astype(np.int16)


@inner_loop
def box_mean(sums: Array, x0: int, y0: int, x1: int, y1: int) -> float:
    return float(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]) / ((x1 - x0) * (y1 - y0))


@inner_loop
def deviation(sums: Array, squares: Array, x: int, y: int, reach: int) -> float:
    """The standard deviation of the grey levels round (x, y)."""
    mean = box_mean(sums, x - reach, y - reach, x + reach, y + reach)
    variance = box_mean(squares, x - reach, y - reach, x + reach, y + reach) - mean * mean
    return float(np.sqrt(variance + MIN_DEVIATION**2))


@inner_loop
def code(sums: Array, x: int, y: int, features: Ints, index: int, contrast: float) -> int:
    """One feature anchored at (x, y), relative to the contrast there and squashed into `LEVELS` codes."""
    f = features
    outer = box_mean(sums, x + f[index, 0], y + f[index, 1], x + f[index, 2], y + f[index, 3])
    inner = box_mean(sums, x + f[index, 4], y + f[index, 5], x + f[index, 6], y + f[index, 7])
    return int(LEVELS / 2 * (1 + (outer - inner) / (abs(outer - inner) + 0.3 * contrast)))


@kernel
def codes(sums: Array, x: Ints, y: Ints, features: Ints, contrast: float) -> Array:
    """(features,) uint8, each feature at its own anchor."""
    result = np.empty(len(features), np.uint8)
    for index in range(len(features)):
        result[index] = code(sums, x[index], y[index], features, index, contrast)
    return result
