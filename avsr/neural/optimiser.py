"""AdamW, with a rate that rises for a tenth of the updates and then falls to zero."""

from collections.abc import Sequence

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.jit import inner_loop

LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.1


class Optimiser:
    def __init__(self, matrices: Sequence[Floats], updates: int) -> None:
        self._matrices = matrices
        self._moments = [np.zeros((2, *matrix.shape), np.float32) for matrix in matrices]
        self._rates = iter(LEARNING_RATE * np.interp(np.arange(updates) + 1, [0, updates / 10, updates + 1], [0, 1, 0]))

    def update(self, gradients: Sequence[Floats], rows: Sequence[Ints] = ()) -> None:
        """Change the matrices in place. If `rows` are given, each gradient is of those rows of its matrix."""
        rate = np.float32(next(self._rates))
        rows = rows or [np.arange(len(matrix)) for matrix in self._matrices]
        for matrix, own, gradient, moment in zip(self._matrices, rows, gradients, self._moments, strict=True):
            _adamw(matrix, own, gradient, moment[0], moment[1], rate)


@inner_loop
def _adamw(array: Floats, rows: Ints, gradients: Floats, firsts: Floats, seconds: Floats, rate: np.float32) -> None:
    for index, row in enumerate(rows):
        values, slopes, means, squares = array[row], gradients[index], firsts[row], seconds[row]
        for i in range(len(values)):
            means[i] += np.float32(0.1) * (slopes[i] - means[i])
            squares[i] += np.float32(0.02) * (slopes[i] * slopes[i] + np.float32(1e-16) - squares[i])
            values[i] -= rate * (means[i] / np.sqrt(squares[i]) + np.float32(WEIGHT_DECAY) * values[i])
