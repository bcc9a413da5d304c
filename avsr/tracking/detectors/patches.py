"""Cutting an upright piece of known scale out of a picture. Points here are complex numbers, x + iy."""

import math
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from avsr.arrays import Array, Pixels
from avsr.tracking.detectors.base import Box, Point
from avsr.tracking.geometry import Crop, Pose

Points = TypeVar("Points", complex, Array)

# Samples averaged along each side of a patch pixel. The cap keeps the cost independent of the picture's size.
MAX_SAMPLES = 3


@dataclass(frozen=True)
class Patch:
    """Pixel p of the patch lies at `origin + step * p` in the picture."""

    origin: complex
    step: complex
    size: tuple[int, int]
    """Width and height."""

    @classmethod
    def around(cls, centre: complex, step: complex, size: tuple[int, int]) -> "Patch":
        return cls(centre - step * complex(size[0] - 1, size[1] - 1) / 2, step, size)

    def to_picture(self, points: Points) -> Points:
        return self.origin + self.step * points

    def from_picture(self, points: Points) -> Points:
        return (points - self.origin) / self.step

    def cut(self, image: Pixels) -> Pixels:
        samples = min(MAX_SAMPLES, math.ceil(abs(self.step) / 1.5))
        step = self.step / samples
        pose = Pose(self.origin - step * (1 + 1j) * (samples - 1) / 2, step)
        fine = Crop(image, Pose(0, 1)).cut(pose, self.size[0] * samples, self.size[1] * samples)
        return np.asarray(cv2.resize(fine, self.size, interpolation=cv2.INTER_AREA), np.uint8)

    def grey(self, image: Pixels) -> Pixels:
        pixels = self.cut(image)
        return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)


def whole_picture(image: Pixels, side: float, margin: float) -> Patch:
    """The picture shrunk so that it has the area of a square of that side, with a margin given as a share of it."""
    height, width = image.shape[:2]
    step = math.sqrt(width * height) / side
    size = (round(width / step + 2 * margin * side), round(height / step + 2 * margin * side))
    return Patch.around(complex(width - 1, height - 1) / 2, step, size)


def as_points(points: dict[str, complex]) -> dict[str, Point]:
    return {name: (float(point.real), float(point.imag)) for name, point in points.items()}


def square(centre: complex, side: float) -> Box:
    return (centre.real - (side - 1) / 2, centre.imag - (side - 1) / 2, side, side)
