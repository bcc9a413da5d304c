"""Ridge regression from one view's features to another's: section 5 of the multi-view paper."""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats
from avsr.errors import AvsrError
from avsr.features.affine import Affine


@dataclass(frozen=True)
class Gram:
    """X Xᵀ and X Tᵀ of synchronous frames, where X carries a bias row. They add, and serve every λ."""

    source: Floats
    cross: Floats

    @classmethod
    def of(cls, source: Floats, target: Floats) -> "Gram":
        """From synchronous (frames, dims) features."""
        x = np.column_stack([source, np.ones(len(source))])
        return cls(x.T @ x, x.T @ target)

    def __add__(self, other: "Gram") -> "Gram":
        return Gram(self.source + other.source, self.cross + other.cross)


def fit_view_map(gram: Gram, *, ridge: float) -> Affine:
    """W = T Xᵀ (X Xᵀ + λI)⁻¹"""
    if not ridge > 0:
        raise AvsrError(f"ridge={ridge} must be above zero")
    if not gram.source.any():
        raise AvsrError("no training utterance has both views, so one cannot be regressed to the other")
    weights = np.linalg.solve(gram.source + ridge * np.eye(len(gram.source)), gram.cross)
    return Affine.of(weights[:-1], weights[-1])
