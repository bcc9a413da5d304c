"""The one kind of linear transform, which LDA, regression and adaptation all produce."""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats


@dataclass(frozen=True)
class Affine:
    matrix: Floats
    """(inputs, outputs) float32"""
    offset: Floats
    """(outputs,) float32"""

    @classmethod
    def of(cls, matrix: Floats, offset: Floats) -> "Affine":
        return cls(np.ascontiguousarray(matrix, np.float32), np.asarray(offset, np.float32))

    def __call__(self, frames: Floats) -> Floats:
        return frames @ self.matrix + self.offset

    def first(self, outputs: int) -> "Affine":
        """The transform to the first `outputs` values only."""
        return Affine.of(self.matrix[:, :outputs], self.offset[:outputs])
