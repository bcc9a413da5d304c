"""What every detector offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import cv2
import numpy as np

from avsr.arrays import Pixels
from avsr.errors import AvsrError

Point = tuple[float, float]
Box = tuple[float, float, float, float]

VIEWS = ("frontal", "right", "left")


def mirror(image: Pixels) -> Pixels:
    return np.asarray(cv2.flip(image, 1), np.uint8)


@dataclass(frozen=True)
class Face:
    """One face. Coordinates are pixels of the picture; (0, 0) is the centre of its first pixel."""

    box: Box
    """x, y, width and height."""
    points: dict[str, Point]
    """Frontal: at least `eye_left`, `eye_right`, `nose`, `mouth_left`, `mouth_right` and `mouth_centre`, where left
    means smaller x. Profile: at least `eye`, `nose`, `mouth_corner` and `mouth_centre`."""
    score: float
    """From 0 to 1."""

    def mirrored(self, width: int) -> "Face":
        """The same profile in the mirror image of a picture `width` pixels wide."""
        x, y, box_width, box_height = self.box
        points = {name: (width - 1 - point[0], point[1]) for name, point in self.points.items()}
        return Face((width - x - box_width, y, box_width, box_height), points, self.score)


class Detector(ABC):
    """Finds faces in a given view. One detector may be called from several threads at once."""

    name: str
    key: str
    """Changes whenever the results may: the name, with a hash of any weights."""
    colour: bool
    """Whether pictures should be BGR. Otherwise grey ones do as well."""
    views: tuple[str, ...] = VIEWS

    def detect(self, image: Pixels, view: str) -> list[Face]:
        """The faces in a (height, width) grey or (height, width, 3) BGR picture, the likeliest talker first.

        In the `right` view the camera sees the right cheek, and the nose points to the picture's right.
        """
        self.check_view(view)
        if view == "left":
            return [face.mirrored(image.shape[1]) for face in self._detect(mirror(image), "right")]
        return self._detect(image, view)

    def check_view(self, view: str) -> None:
        if view not in self.views:
            known = " and ".join(self.views)
            raise AvsrError(f'detector "{self.name}" knows the {known} view only; train it on {view} frames too')

    def find_view(self, image: Pixels) -> tuple[str, Face] | None:
        """The view in which the talker's face is found best, with that face."""
        found = [(view, face) for view in self.views for face in self.detect(image, view)[:1]]
        return max(found, key=lambda pair: pair[1].score, default=None)

    @abstractmethod
    def _detect(self, image: Pixels, view: str) -> list[Face]:
        """As `detect`, for the `frontal` and `right` views."""
