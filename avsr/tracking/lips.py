"""Lip outlines. They are fitted once, on the utterance's median mouth, and optical flow carries them to each frame."""

import cv2
import numpy as np

from avsr.arrays import Array, Floats, Pixels
from avsr.features.dct import ROI_SIZE
from avsr.tracking.detectors.refine import mouth_corners
from avsr.tracking.geometry import as_pairs
from avsr.tracking.placement import CORNER_SHADOW, EYE_TO_EYE, YAW, roi_centre
from avsr.tracking.quality import median_mouth

OUTER, INNER = 16, 12
"""A contour's points: the outer edge of the lips, then the inner. Each loop runs clockwise from its left end."""

# Lengths are ROI pixels.
PROFILE_LIPS = np.arange(3, 13, 0.5)  # the distances from corner to front that are tried
UPPER_LIP, LOWER_LIP = np.arange(2, 4.6, 0.25), np.arange(3, 6.1, 0.25)  # the heights that are tried
INNER_WIDTH, INNER_HEIGHT = 0.8, 0.3  # as shares of the outer edge's
FLOW_PATCH, FLOW_STRIDE, FLOW_ROUNDS = 6, 2, 5


def trace_lips(rois: Pixels, confidence: Floats, yaw: Floats) -> Floats:
    """(frames, 28, 2) float32 x and y in ROI pixels of the lips in each frame. They are zero where confidence is."""
    flow = cv2.DISOpticalFlow.create()
    flow.setFinestScale(0)
    flow.setPatchSize(FLOW_PATCH)
    flow.setPatchStride(FLOW_STRIDE)
    flow.setVariationalRefinementIterations(FLOW_ROUNDS)
    contours = np.zeros((len(rois), OUTER + INNER, 2), np.float32)
    for view, angle in YAW.items():
        frames = np.flatnonzero((confidence > 0) & (yaw == angle))
        if not len(frames):
            continue
        median = median_mouth(rois[frames])
        outline = _fit_outline(median, view)
        for frame in frames:
            moves = flow.calc(median, rois[frame], np.empty(0))
            contours[frame] = as_pairs(outline) + _values_at(moves, outline)
    return contours


def _fit_outline(mouth: Pixels, view: str) -> Array:
    """Two arches between the ends of the mouth, each at the height where it follows the strongest edge."""
    start = (ROI_SIZE - 1) / 2 * (1 + 1j) - roi_centre(view)
    if view == "frontal":
        left, right = mouth_corners(mouth, start, EYE_TO_EYE, spread=6)
        left, right = left - CORNER_SHADOW, right + CORNER_SHADOW
    else:
        forward, edges = YAW[view] / 90, np.abs(cv2.Sobel(mouth, cv2.CV_32F, 1, 0))
        front = max(start + forward * PROFILE_LIPS, key=lambda x: _values_at(edges, x + 1j * np.arange(-3, 4)).sum())
        left, right = sorted((start - forward * CORNER_SHADOW, front), key=np.real)
    middle, half = (left + right) / 2, (right - left) / 2

    def loop(count: int, width: float, upper: float, lower: float) -> Array:
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
        rise = np.sin(angles) * np.abs(np.sin(angles)) ** 0.5  # pointed at the corners
        return np.asarray(middle - width * half * np.cos(angles) - 1j * rise * np.where(rise > 0, upper, lower))

    # Going down, the picture darkens at the top of the upper lip, and again at the shadow under the lower.
    darkening = -cv2.Sobel(mouth, cv2.CV_32F, 0, 1)
    top, bottom = slice(2, OUTER // 2 - 1), slice(OUTER // 2 + 2, OUTER - 1)
    upper = max(UPPER_LIP, key=lambda height: _values_at(darkening, loop(OUTER, 1, height, 0)[top]).sum())
    lower = max(LOWER_LIP, key=lambda height: _values_at(darkening, loop(OUTER, 1, 0, height)[bottom]).sum())
    inner = loop(INNER, INNER_WIDTH, INNER_HEIGHT * upper, INNER_HEIGHT * lower)
    return np.concatenate([loop(OUTER, 1, upper, lower), inner])


def _values_at(image: Array, points: Array) -> Array:
    return np.asarray(cv2.remap(image, as_pairs(points)[None], np.empty(0), cv2.INTER_LINEAR)[0])
