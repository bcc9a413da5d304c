"""How much of a talking mouth a picture shows."""

import numpy as np

from avsr.arrays import Floats, Pixels

BLANK_CONTRAST = 2.0  # a standard deviation, in grey levels, that is only noise
FACE_MATCH = (0.6, 0.85)  # correlations with the face's template that give no confidence, and full confidence
MOUTH_MATCH = (0.3, 0.6)
TALKING = 0.05


def is_blank(picture: Pixels) -> bool:
    step = max(1, min(picture.shape) // 32)
    return bool(picture[::step, ::step].std() < BLANK_CONTRAST)


def confidence_of(rois: Pixels, matches: Floats) -> Floats:
    """(frames,) from 0 to 1, given the ROIs of one follower and how well the rest of the face matched."""
    return np.interp(matches, FACE_MATCH, (0, 1))


def lip_movement(rois: Pixels) -> float:
    return 1.0
