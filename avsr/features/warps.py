"""Small shifts, turns and changes of size and contrast of a mouth picture, as they act on its DCT coefficients."""

from functools import cache

import cv2
import numpy as np

from avsr.arrays import Floats
from avsr.features.dct import COEFFICIENTS, ROI_SIZE, transform

WARPS = 128
# Standard deviations, about as large as the tracker's own errors. Twice these made more word errors on GRID.
SHIFT_PIXELS = 0.4
TURN_DEGREES = 1.0
LOG_SIZE = 0.02
LOG_CONTRAST = 0.15


@cache
def random_warps(times: float = 1.0) -> Floats:
    """(WARPS, 100, 100) matrices for (frames, 100) coefficients, the same in every process. `times` scales moves."""
    random, size = np.random.default_rng(0), (ROI_SIZE, ROI_SIZE)
    patterns = transform(np.eye(ROI_SIZE**2).reshape(-1, *size)).T.reshape(COEFFICIENTS, *size)
    warps = []
    for _ in range(WARPS):
        centre = ((ROI_SIZE - 1) / 2,) * 2
        turn, growth, *shift = times * random.normal(0, [TURN_DEGREES, LOG_SIZE, SHIFT_PIXELS, SHIFT_PIXELS])
        move = cv2.getRotationMatrix2D(centre, turn, np.exp(growth)) + np.column_stack([np.zeros((2, 2)), shift])
        moved = [cv2.warpAffine(one, move, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT) for one in patterns]
        warps.append(transform(np.array(moved)) * np.exp(random.normal(0, LOG_CONTRAST)))
    return np.array(warps, np.float32)
