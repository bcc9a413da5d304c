"""Pictures for checking a track by eye."""

from collections.abc import Sequence

import cv2
import numpy as np

from avsr.arrays import Floats, Pixels
from avsr.features.dct import ROI_SIZE
from avsr.tracking.lips import OUTER

COLUMNS = 16
ZOOM = 3
BAR_HEIGHT, LABEL_HEIGHT = 4, 18
RED, GREEN, YELLOW, WHITE = (60, 60, 220), (80, 190, 80), (60, 220, 240), (255, 255, 255)  # BGR
FRACTION_BITS = 4  # OpenCV draws at fixed-point coordinates


def draw_strip(rois: Pixels, confidence: Floats, contours: Floats | None = None) -> Pixels:
    """A BGR row of evenly spaced ROIs. The bar under each is green as far as its confidence, and red beyond."""
    side = ZOOM * ROI_SIZE
    strip = np.zeros((side + BAR_HEIGHT, COLUMNS * side, 3), np.uint8)
    for column, frame in enumerate(np.linspace(0, len(rois) - 1, min(COLUMNS, len(rois))).round().astype(int)):
        tile = strip[:, column * side : (column + 1) * side]
        tile[:side] = cv2.resize(rois[frame], (side, side), interpolation=cv2.INTER_CUBIC)[..., None]
        tile[side:] = RED
        tile[side:, : round(side * float(confidence[frame]))] = GREEN
        if contours is not None and confidence[frame] > 0:
            points = (((contours[frame] + 0.5) * ZOOM - 0.5) * 2**FRACTION_BITS).round().astype(np.int32)
            cv2.polylines(tile, np.split(points, [OUTER]), True, YELLOW, 1, cv2.LINE_AA, FRACTION_BITS)
    return strip


def draw_sheet(strips: Sequence[tuple[str, Pixels]]) -> bytes:
    """A PNG file of strips, each under its label."""
    rows: list[Pixels] = []
    for label, strip in strips:
        heading = np.zeros((LABEL_HEIGHT, *strip.shape[1:]), np.uint8)
        text = label.encode("ascii", "replace").decode()  # all that OpenCV's font has
        cv2.putText(heading, text, (2, LABEL_HEIGHT - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.45, WHITE, 1, cv2.LINE_AA)
        rows += [heading, strip]
    return cv2.imencode(".png", np.vstack(rows))[1].tobytes()
