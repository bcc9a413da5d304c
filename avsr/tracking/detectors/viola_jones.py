"""Viola and Jones's detector, with the cascades that come with OpenCV."""

from collections.abc import Sequence
from functools import partial
from importlib.resources import files

import cv2
import numpy as np

from avsr.arrays import Pixels
from avsr.tracking.detectors.base import Detector, Face
from avsr.tracking.detectors.patches import Patch, as_points, square, whole_picture
from avsr.tracking.detectors.pool import Pool
from avsr.tracking.detectors.refine import CORNER_TO_LIPS, dark_spot, mouth_corners, profile_corner

CASCADES = {
    name: Pool(partial(cv2.CascadeClassifier, str(files("cv2") / "data" / f"haarcascade_{file}.xml")))
    for name, file in {
        "frontal": "frontalface_alt2",
        "right": "profileface",
        "eye_left": "righteye_2splits",  # OpenCV names the talker's sides
        "eye_right": "lefteye_2splits",
    }.items()
}

# Searches are made in turn until a face is certain. Each has the picture's side, the margin by which a window may hang
# over the edge, and the largest window. Most talkers are found by the first.
CLOSE, MIDDLE, FAR, FARTHEST = (48, 0.25, 72), (72, 0.06, 80), (144, 0.03, 56), (288, 0.0, 48)
SEARCHES = {"frontal": (MIDDLE, CLOSE, FAR, FARTHEST), "right": (CLOSE, MIDDLE, FAR)}
SCALE_STEP = {"frontal": 1.15, "right": 1.1}  # the profile cascade is the fussier about size
MIN_HITS = 2  # overlapping windows that make a face
CERTAIN_HITS, CERTAIN = 6, 0.5  # those that leave no doubt, and their score
MAX_GAIN = 8  # beyond it, a stretch shows only noise
EYE_WINDOW = 40  # the side of the search for an eye, in a face 96 pixels wide


class ViolaJones(Detector):
    name = "viola-jones"
    key = f"{name}-1"
    colour = False

    def __init__(self, *, quick: bool = False) -> None:
        """A quick detector makes only the first search in each view."""
        self._quick = quick

    def find_view(self, image: Pixels) -> tuple[str, Face] | None:
        # Most views are wrong, and a full search in a wrong view is slow.
        found = None if self._quick else ViolaJones(quick=True).find_view(image)
        return found if found and found[1].score >= CERTAIN else super().find_view(image)

    def _detect(self, image: Pixels, view: str) -> list[Face]:
        place_points = _frontal_points if view == "frontal" else _profile_points
        return [
            Face(square(centre, width), as_points(place_points(image, centre, width)), hits / (hits + CERTAIN_HITS))
            for hits, centre, width in _search(image, view, SEARCHES[view][: 1 if self._quick else None])
        ]


def _search(image: Pixels, view: str, searches: Sequence[tuple[int, float, int]]) -> list[tuple[int, complex, float]]:
    """Each face's number of hits, centre and width; certain faces first, and of those the largest."""
    found: list[tuple[int, complex, float]] = []
    for side, margin, largest in searches:
        patch = whole_picture(image, side, margin)
        pixels = _stretched(patch.grey(image))
        with CASCADES[view].borrow() as cascade:
            # OpenCV's profile cascade knows only faces that look to the picture's left.
            boxes, counts = cascade.detectMultiScale2(
                pixels if view == "frontal" else cv2.flip(pixels, 1),
                SCALE_STEP[view],
                MIN_HITS - 1,
                maxSize=(largest, largest),
            )
        for (x, y, width, _), hits in zip(boxes, counts, strict=True):
            left = x if view == "frontal" else patch.size[0] - x - width
            centre = patch.to_picture(complex(left + (width - 1) / 2, y + (width - 1) / 2))
            found.append((int(hits), centre, float(width * abs(patch.step))))
        if any(hits >= CERTAIN_HITS for hits, _, _ in found):
            break
    faces: list[tuple[int, complex, float]] = []
    for hits, centre, span in sorted(found, key=lambda face: (min(face[0], CERTAIN_HITS), face[2]), reverse=True):
        if all(abs(centre - other) > size / 2 for _, other, size in faces):
            faces.append((hits, centre, span))
    return faces


def _stretched(grey: Pixels) -> Pixels:
    """With more contrast, since OpenCV skips any window whose standard deviation is under 10 grey levels."""
    darkest, brightest = int(grey.min()), int(grey.max())
    gain = 255 / max(brightest - darkest, 255 / MAX_GAIN)
    return np.asarray(cv2.convertScaleAbs(grey, alpha=gain, beta=-gain * darkest), np.uint8)


# The fractions below are the usual proportions of a face in each cascade's box.


def _frontal_points(image: Pixels, centre: complex, width: float) -> dict[str, complex]:
    left = _eye(image, "eye_left", centre + width * (-0.19 - 0.11j), width)
    right = _eye(image, "eye_right", centre + width * (0.19 - 0.11j), width)
    between = (left + right) / 2
    mouth_left, mouth_right = mouth_corners(image, between + 1.1j * (right - left), right - left, spread=6)
    mouth = (mouth_left + mouth_right) / 2
    return {
        "eye_left": left,
        "eye_right": right,
        "nose": between + 0.55 * (mouth - between),
        "mouth_left": mouth_left,
        "mouth_right": mouth_right,
        "mouth_centre": mouth,
    }


def _eye(image: Pixels, name: str, guess: complex, face_width: float) -> complex:
    patch = Patch.around(guess, face_width / 96, (EYE_WINDOW, EYE_WINDOW))
    with CASCADES[name].borrow() as cascade:
        boxes = cascade.detectMultiScale(_stretched(patch.grey(image)), 1.1, 0, maxSize=(30, 30))
    if len(boxes) == 0:
        return dark_spot(image, guess, 0.4 * face_width, spread=5)
    x, y, width, height = np.mean(boxes, axis=0)
    # These cascades' boxes take in the brow, so the eye is below their middle.
    guess = patch.to_picture(complex(x + (width - 1) / 2, y + 0.6 * height))
    return dark_spot(image, guess, 0.4 * face_width, spread=3)


def _profile_points(image: Pixels, centre: complex, width: float) -> dict[str, complex]:
    unit = 0.4 * width
    eye = dark_spot(image, centre + width * (0.05 - 0.1j), unit, spread=5)
    by_box, by_eye = centre + width * (0.1 + 0.3j), eye + width * (0.05 + 0.4j)
    corner = profile_corner(image, (by_box + by_eye) / 2, unit, spread=5)
    return {
        "eye": eye,
        "nose": corner + unit * (0.55 - 0.5j),
        "mouth_corner": corner,
        "mouth_centre": corner + unit * CORNER_TO_LIPS,
    }
