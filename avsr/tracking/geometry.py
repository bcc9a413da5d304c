"""Small pictures cut from a frame. Points are complex numbers, x + iy, so that a product turns and scales them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from avsr.arrays import Array, Pixels


class Pose(NamedTuple):
    """A similarity: it takes the point z to origin + axis * z."""

    origin: complex
    axis: complex

    def at(self, point: complex) -> complex:
        return self.origin + self.axis * point

    def after(self, first: "Pose") -> "Pose":
        """The pose that applies `first`, and then this one."""
        return Pose(self.origin + self.axis * first.origin, self.axis * first.axis)

    def inverse(self) -> "Pose":
        return Pose(-self.origin / self.axis, 1 / self.axis)


class Crop(NamedTuple):
    """A copy of part of a frame, shrunk by a power of two."""

    pixels: Pixels
    to_pixels: Pose
    """From the frame's coordinates to those of `pixels`."""

    def cut(self, pose: Pose, width: int, height: int) -> Pixels:
        """The picture whose pixel (x, y) shows the frame at pose.at(x + iy)."""
        origin, axis = self.to_pixels.after(pose)
        matrix = np.array([[axis.real, -axis.imag, origin.real], [axis.imag, axis.real, origin.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped: Array = cv2.warpAffine(self.pixels, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)
        return warped


def crop_around(image: Pixels, centre: complex, radius: float, spacing: float) -> Crop:
    """A square of an image with pixels about `spacing` apart. Past the image's edge, its last pixels repeat."""
    halvings = max(0, round(math.log2(spacing)))
    step = 1 << halvings
    side = 2 * step * max(2, math.ceil(radius / step))
    height, width = image.shape[:2]
    left = min(max(round(centre.real) - side // 2, 1 - side), width - 1)
    top = min(max(round(centre.imag) - side // 2, 1 - side), height - 1)
    pixels: Array = image[max(top, 0) : top + side, max(left, 0) : left + side]
    if pixels.shape[:2] != (side, side):
        margins = max(-top, 0), max(top + side - height, 0), max(-left, 0), max(left + side - width, 0)
        pixels = cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_REPLICATE)
    elif not halvings:
        pixels = pixels.copy()
    for _ in range(halvings):
        pixels = halve(pixels)
    return Crop(pixels, Pose(-complex(left + (step - 1) / 2, top + (step - 1) / 2) / step, 1 / step))


def halve(pixels: Pixels) -> Pixels:
    """The mean of each two-by-two block."""
    half: Array = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return half


def as_pairs(points: Array) -> Array:
    """(points, 2) float32 x and y."""
    return points.astype(np.complex64).view(np.float32).reshape(-1, 2)
