"""Moving rough facial points onto the picture's own marks. Nothing here is trained.

An eye is a dark spot. A mouth is a dark valley between the lips, and its corners are where that valley ends.
Points are complex numbers. Lengths are patch pixels, of which `UNIT` span the eyes, or eye to mouth in profile.
"""

import cv2
import numpy as np

from avsr.arrays import Array, Floats, Pixels
from avsr.jit import kernel
from avsr.tracking.detectors.patches import Patch

UNIT = 40
CORNER_TO_LIPS = 0.3  # in profile, as a share of eye to mouth
BLACK = 16  # added before the logarithm, so that noise in the shadows is not taken for contrast
IRIS_RADIUS = 1.5
VALLEY_DEPTH = 9  # the tallest dark band that counts as the line of the mouth
REACH = 32  # how far from its start a valley is followed
ROWS = np.arange(-24, 25)
OVERSHOOT = 2.5  # blur and shadow carry the valley this far past the corner
MIN_DEPTH = 0.1  # in log brightness; where there is only faint shading, the guess stands
CANDIDATES = 40  # ends kept on each side

# A path's score. Each step earns the valley's depth, as a share of its depth mid-mouth, between these bounds:
FAINT, CLEAR = 0.2, 0.6
END_CONTRAST = 1.5  # reward for brighter skin just past the end
BEND_COST = 0.2  # per row climbed
# Costs per squared pixel:
START_COST = 0.03  # of starting off the mouth's row
DROOP_COST = 0.01  # of ending off it
LENGTH_COST = 0.02  # of an unusual length
TILT_COST = 0.1  # of corners that are not level with the eyes
SKEW_COST = 0.025  # of corners that are not centred under them


def dark_spot(image: Pixels, guess: complex, unit: float, *, spread: float) -> complex:
    """The eye near a guess whose error is about `spread` patch pixels. `unit` is in pixels of the picture."""
    patch = Patch.around(guess, unit / UNIT, (41, 41))
    light = _log_light(patch, image)
    darkness = cv2.GaussianBlur(light, (0, 0), 2.5 * IRIS_RADIUS) - cv2.GaussianBlur(light, (0, 0), IRIS_RADIUS)
    offsets = np.arange(-20, 21) + 1j * np.arange(-20, 21)[:, None]
    weights = (np.maximum(darkness, 1e-4) * np.exp(-0.5 * (np.abs(offsets) / spread) ** 2)) ** 4
    return guess + patch.step * complex(np.average(offsets, weights=weights))


def mouth_corners(image: Pixels, guess: complex, eye_line: complex, *, spread: float) -> tuple[complex, complex]:
    """The left and right corners of a frontal mouth near `guess`. `eye_line` leads from one eye to the other."""
    patch = Patch.around(guess, eye_line / UNIT, (2 * REACH + 1, len(ROWS)))
    light = _log_light(patch, image)
    valley, row, depth = _valley(light, slice(REACH - 13, REACH + 14), spread)
    half_width = 0.4 * UNIT
    left, left_scores = _ends(light[:, REACH::-1] / depth, valley[:, REACH::-1] / depth, row, half_width)
    right, right_scores = _ends(light[:, REACH:] / depth, valley[:, REACH:] / depth, row, half_width)
    unlike = left[:, None] - right
    weights = _softmax(left_scores[:, None] + right_scores - TILT_COST * unlike.imag**2 - SKEW_COST * unlike.real**2)
    return (
        patch.to_picture(REACH - complex(weights.sum(axis=1) @ left).conjugate()),
        patch.to_picture(REACH + complex(weights.sum(axis=0) @ right)),
    )


def profile_corner(image: Pixels, guess: complex, forward: complex, *, spread: float) -> complex:
    """The mouth corner near `guess`. `forward` points the way of the nose, and is as long as eye to mouth."""
    length = 7  # the search starts this far in front of the guess, where there should still be lips
    step = forward / UNIT
    patch = Patch.around(guess + step * (length - REACH / 2), step, (REACH + 1, len(ROWS)))
    light = _log_light(patch, image)[:, ::-1]
    valley, row, depth = _valley(light, slice(0, length + 2), spread)
    ends, scores = _ends(light / depth, valley / depth, row, length)
    return patch.to_picture(REACH - complex(_softmax(scores) @ ends).conjugate())


def symmetry(image: Pixels, left_eye: complex, right_eye: complex) -> float:
    """How well the detail of a face, from brows to mouth, matches its own mirror image: from -1 to 1."""
    eye_line = right_eye - left_eye
    light = _log_light(Patch.around(left_eye + eye_line * (0.5 + 0.5j), eye_line / 12, (20, 24)), image)
    detail = light - cv2.GaussianBlur(light, (0, 0), 2)
    return float(np.sum(detail * detail[:, ::-1]) / (np.sum(detail**2) + 1e-6))


def _log_light(patch: Patch, image: Pixels) -> Array:
    return cv2.GaussianBlur(np.log(patch.grey(image).astype(np.float32) + BLACK), (0, 0), 0.7)


def _valley(light: Array, middle: slice, spread: float) -> tuple[Array, int, float]:
    """How much darker each pixel is than those above and below it; the mouth's row; and the valley's depth there."""
    valley = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((VALLEY_DEPTH, 1), np.uint8))
    # The root favours a long faint line, the lips, over short dark ones, the nostrils.
    line = np.sqrt(cv2.dilate(valley[:, middle], np.ones((3, 1), np.uint8))).mean(axis=1) ** 2
    row = int(np.argmax((line + MIN_DEPTH / 10) * np.exp(-0.5 * (ROWS / spread) ** 2)))
    depth = np.median(valley[max(row - 4, 0) : row + 5, middle].max(axis=0))
    return valley, row, max(float(depth), MIN_DEPTH)


def _ends(light: Array, valley: Array, row: int, length: float) -> tuple[Array, Floats]:
    """The likeliest ends, with their scores, of a valley that enters at `row` and runs about `length` columns."""
    columns = np.arange(REACH + 1)
    off_row = (np.arange(len(ROWS)) - row) ** 2
    scores = _best_paths(np.minimum(valley, CLEAR) - FAINT, -START_COST * off_row)
    brightening = light[:, np.minimum(columns + 3, REACH)] - light[:, np.maximum(columns - 1, 0)]
    scores += END_CONTRAST * np.clip(brightening, -1, 1)
    scores -= LENGTH_COST * (columns - length) ** 2 + DROOP_COST * off_row[:, None]
    best = np.argpartition(scores, -CANDIDATES, axis=None)[-CANDIDATES:]
    y, x = np.unravel_index(best, scores.shape)
    return x - OVERSHOOT + 1j * y, scores[y, x]


@kernel
def _best_paths(gains: Floats, starts: Floats) -> Floats:
    """For each pixel, the highest total gain of a path to it from the first column."""
    rows, columns = gains.shape
    totals = np.empty((rows, columns))
    for y in range(rows):
        totals[y, 0] = starts[y] + gains[y, 0]
    for x in range(1, columns):
        for y in range(rows):
            bent = max(totals[max(y - 1, 0), x - 1], totals[min(y + 1, rows - 1), x - 1]) - BEND_COST
            totals[y, x] = gains[y, x] + max(totals[y, x - 1], bent)
    return totals


def _softmax(scores: Floats) -> Floats:
    weights: Floats = np.exp(scores - scores.max())
    weights /= weights.sum()
    return weights
