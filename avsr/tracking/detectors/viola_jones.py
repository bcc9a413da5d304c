"""Viola and Jones's detector, with the cascades that come with OpenCV."""

import threading
from pathlib import Path

import cv2

from avsr.arrays import Pixels
from avsr.tracking.detectors.base import Detector, Face

CASCADES = {"frontal": "haarcascade_frontalface_alt2.xml", "right": "haarcascade_profileface.xml"}
LAYOUT = {
    "frontal": {
        "eye_left": (0.31, 0.39),
        "eye_right": (0.69, 0.39),
        "nose": (0.5, 0.6),
        "mouth_left": (0.36, 0.79),
        "mouth_right": (0.64, 0.79),
        "mouth_centre": (0.5, 0.79),
    },
    "right": {"eye": (0.68, 0.38), "nose": (0.88, 0.58), "mouth_corner": (0.66, 0.78), "mouth_centre": (0.76, 0.78)},
}


class ViolaJones(Detector):
    name = key = "viola-jones"
    colour = False

    def __init__(self) -> None:
        self._local = threading.local()

    def _detect(self, image: Pixels, view: str) -> list[Face]:
        if not hasattr(self._local, view):
            setattr(self._local, view, cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, CASCADES[view]))))
        grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        for side in (72, 144, 288):
            scale = min(grey.shape) / side
            small = cv2.resize(grey, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
            small = small if view == "frontal" else cv2.flip(small, 1)
            faces = []
            for x, y, w, h in getattr(self._local, view).detectMultiScale(small, 1.1, 2):
                x = x if view == "frontal" else small.shape[1] - x - w
                x, y, w, h = (float(v * scale) for v in (x, y, w, h))
                faces.append(Face((x, y, w, h), {n: (x + u * w, y + v * h) for n, (u, v) in LAYOUT[view].items()}, 1.0))
            if faces:
                return sorted(faces, key=lambda face: -face.box[2])
        return []
