"""How much of a talking mouth a picture shows."""

import cv2
import numpy as np

from avsr.arrays import Array, Floats, Pixels

BLANK_CONTRAST = 2.0  # a standard deviation, in grey levels, that is only noise
LIPS = np.s_[..., 8:20, 6:26]  # the part of a ROI that they fill
# The values that give no confidence and full confidence.
FACE_MATCH = (0.5, 0.7)  # correlation with the face's template; a blink reaches down to 0.65
MOUTH_MATCH = (0.35, 0.6)  # correlation with the utterance's median mouth
MARGIN = (3, 7)  # distance from the edge of the frame
SYLLABLE_SECONDS = 0.25  # a mouth that looks unusual for less than this is only wide open
MEDIAN_FRAMES = 25
TALKING = 0.05  # `lip_movement` is 0.08 or more over a GRID sentence, and about 0.01 in its pauses


def is_blank(picture: Pixels) -> bool:
    step = max(1, min(picture.shape) // 32)
    return bool(picture[::step, ::step].std() < BLANK_CONTRAST)


def median_mouth(rois: Pixels) -> Pixels:
    sample = rois[:: len(rois) // MEDIAN_FRAMES + 1]
    ordered = np.sort(np.ascontiguousarray(sample.T, np.float32))  # NumPy's fast sort needs rows of floats
    return np.asarray(ordered.T[len(sample) // 2], np.uint8)


def likeness(pictures: Pixels) -> Array:
    """(frames,) each picture's correlation with their median."""
    centred = np.vstack([median_mouth(pictures)[None], pictures], dtype=np.float32).reshape(len(pictures) + 1, -1)
    centred -= centred.mean(axis=1, keepdims=True)
    energies = np.einsum("ij,ij->i", centred, centred)
    return np.asarray(centred[1:] @ centred[0] / np.sqrt(energies[1:] * energies[0] + 1))


def confidence_of(rois: Pixels, matches: Floats, margins: Floats, period: float) -> Floats:
    """(frames,) from 0 to 1, given the fields of one view's mouths, which are `period` seconds apart."""
    usual = np.minimum(likeness(rois), likeness(rois[LIPS]))
    span = 2 * round(SYLLABLE_SECONDS / max(period, 1e-3) / 2) + 1
    lasting = cv2.morphologyEx(usual[None], cv2.MORPH_CLOSE, np.ones((1, span), np.uint8))[0]
    signs = ((matches, FACE_MATCH), (lasting, MOUTH_MATCH), (margins, MARGIN))
    return np.asarray(np.prod([np.interp(values, bounds, (0, 1)) for values, bounds in signs], axis=0))


def lip_movement(rois: Pixels) -> float:
    """How much the liveliest patch of the lips varies, as a share of their brightness. Patches average noise away."""
    if len(rois) < 2:
        return 0.0
    lips = rois[LIPS].astype(np.float32)
    rows = lips[:, 0::2] + lips[:, 1::2]
    patches = rows[..., 0::4] + rows[..., 1::4] + rows[..., 2::4] + rows[..., 3::4]
    return float(patches.std(axis=0).max() / (patches.mean() + 1))
