"""DCT coefficients of mouth pictures (multi-view paper, section 4.3)."""

import numpy as np

from avsr.arrays import Array, Floats, Pixels

ROI_SIZE = 32
COEFFICIENTS = 100


def zigzag(count: int) -> tuple[Array, Array]:
    """The vertical and the horizontal frequencies of the first coefficients, in JPEG's order."""
    cells = sorted(np.ndindex(ROI_SIZE, ROI_SIZE), key=lambda cell: (sum(cell), cell[1 - sum(cell) % 2]))
    vertical, horizontal = np.array(cells[:count]).T
    return vertical, horizontal


_VERTICAL, _HORIZONTAL = zigzag(COEFFICIENTS)
_ORDERS = np.arange(max(_VERTICAL.max(), _HORIZONTAL.max()) + 1)
_COSINES = np.cos(np.pi * np.outer(_ORDERS, np.arange(ROI_SIZE) + 0.5) / ROI_SIZE).astype(np.float32)
_COSINES /= np.linalg.norm(_COSINES, axis=1, keepdims=True)

MIRROR_SIGNS: Floats = np.where(_HORIZONTAL % 2, -1, 1).astype(np.float32)
"""(100,) what each coefficient is multiplied by when the picture is mirrored."""


def transform(pictures: Array) -> Floats:
    """(pictures, 100) float32 orthonormal DCT-II coefficients of (pictures, 32, 32) values."""
    return np.asarray((_COSINES @ pictures.astype(np.float32) @ _COSINES.T)[:, _VERTICAL, _HORIZONTAL])


def dct_features(rois: Pixels, confidence: Floats, yaw: Floats | None = None) -> Floats:
    """The coefficients of an utterance's pictures, less their mean image.

    Each `yaw` has its own mean image. Frames weigh in it by their confidence, and those with none come out as zeros.
    """
    features = transform(rois)
    yaw = np.zeros(len(rois)) if yaw is None else yaw
    seen = confidence > 0
    for angle in set(yaw[seen].tolist()):
        frames = seen & (yaw == angle)
        features[frames] -= np.average(features[frames], axis=0, weights=confidence[frames])
    features[~seen] = 0
    return np.ascontiguousarray(features)
