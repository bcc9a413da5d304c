"""Following the rigid part of a face by inverse compositional alignment (Baker and Matthews, 2004)."""

from dataclasses import dataclass

import cv2
import numpy as np

from avsr.arrays import Array, Floats, Pixels
from avsr.jit import inner_loop, kernel
from avsr.tracking.geometry import Crop, Pose

SPACING = 1.5  # between the template's points, in ROI pixels
MAX_STEPS = 25
SETTLED = 0.02  # a step this small, in ROI pixels, is the last
DIVERGED = 0.5  # a step that changes the axis by this share has lost the face
EDGE_SPAN = 2  # slopes are taken across this many points
OUTLIER = 0.3  # residuals are clipped at this share of the contrast, so that a blink does not pull


@dataclass(frozen=True)
class Template:
    """How a face looked when it was found. It is never updated, so it cannot drift."""

    points: Array
    """(points,) complex, in the face's coordinates."""
    values: Floats
    """(points,) brightness, with zero mean and unit variance."""
    solver: Array
    """(2, points) complex: the least-squares map from residuals to a change of origin and of axis."""
    columns: int

    def align(self, crop: Crop, guess: Pose) -> tuple[Pose, float]:
        """The pose near `guess` at which the face fits best, and the correlation of its edges there."""
        pixels, to_pixels = _blurred(crop)
        origin, axis, match = _align(
            pixels, self.points, self.values, self.solver, self.columns, *to_pixels.after(guess)
        )
        return to_pixels.inverse().after(Pose(origin, axis)), match


def make_template(crop: Crop, pose: Pose, region: tuple[complex, complex]) -> Template:
    """The template of a region, given by two opposite corners in the face's coordinates."""
    start, stop = region
    xs, ys = np.arange(start.real, stop.real, SPACING), np.arange(start.imag, stop.imag, SPACING)
    points = (xs + 1j * ys[:, None]).ravel()
    pixels, to_pixels = _blurred(crop)
    origin, axis = to_pixels.after(pose)
    values, right, left, below, above = shifted = np.empty((5, len(points)), np.float32)
    for row, shift in zip(shifted, (0, 0.5, -0.5, 0.5j, -0.5j), strict=True):
        _sample(pixels, points, origin + axis * shift, axis, row)
    shifted -= values.mean()
    shifted /= values.std() + 1e-3
    gradient = (right - left) + 1j * (below - above)
    turning = gradient * points.conj()
    jacobian = np.array([gradient.real, gradient.imag, turning.real, turning.imag, values, np.ones_like(values)], float)
    solver = np.linalg.solve(jacobian @ jacobian.T + 1e-6 * np.eye(len(jacobian)), jacobian)
    return Template(points, values, solver[0:4:2] + 1j * solver[1:4:2], len(xs))


def _blurred(crop: Crop) -> tuple[Array, Pose]:
    return cv2.pyrDown(crop.pixels), Pose(0, 0.5).after(crop.to_pixels)


@inner_loop
def _sample(pixels: Pixels, points: Array, origin: complex, axis: complex, out: Floats) -> None:
    height, width = pixels.shape
    for i in range(len(points)):
        point = origin + axis * points[i]
        x, y = min(max(point.real, 0.0), width - 1.001), min(max(point.imag, 0.0), height - 1.001)
        column, row = np.uint32(x), np.uint32(y)
        across, down = x - column, y - row
        upper = pixels[row, column] * (1 - across) + pixels[row, column + 1] * across
        lower = pixels[row + 1, column] * (1 - across) + pixels[row + 1, column + 1] * across
        out[i] = upper + (lower - upper) * down


@inner_loop
def _edge_correlation(one: Floats, other: Floats, columns: int) -> float:
    """The correlation of two grids' slopes. Unlike that of their brightness, it is low for mere likeness of shading."""
    product = one_energy = other_energy = 0.0
    for offset in (EDGE_SPAN, EDGE_SPAN * columns):
        for i in range(len(one) - offset):
            if offset > EDGE_SPAN or i % columns < columns - EDGE_SPAN:
                a, b = one[i + offset] - one[i], other[i + offset] - other[i]
                product += a * b
                one_energy += a * a
                other_energy += b * b
    return float(product / np.sqrt(one_energy * other_energy + 1e-9))


@kernel
def _align(
    pixels: Pixels, points: Array, values: Floats, solver: Array, columns: int, origin: complex, axis: complex
) -> tuple[complex, complex, float]:
    count = len(points)
    seen = np.empty(count, np.float32)
    for _ in range(MAX_STEPS):
        _sample(pixels, points, origin, axis, seen)
        total = squares = 0.0
        for i in range(count):
            total += seen[i]
            squares += float(seen[i]) ** 2
        mean = total / count
        gain = (abs(squares / count - mean * mean) + 1e-3) ** -0.5
        shift = turn = 0j
        for i in range(count):
            residual = min(max((seen[i] - mean) * gain - values[i], -OUTLIER), OUTLIER)
            shift += solver[0, i] * residual
            turn += solver[1, i] * residual
        if not abs(turn) < DIVERGED:
            return origin, axis, 0.0
        axis /= 1 + turn
        origin -= axis * shift
        if abs(shift) < SETTLED:
            break
    return origin, axis, _edge_correlation(seen, values, columns)
