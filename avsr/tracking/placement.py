"""Where the ROI sits on a face (multi-view paper, sections 4.1 and 4.2).

A face's coordinates have the mouth at 0 and the eyes about 30 above it, in every view. The ROI is placed once, on the
mean face of the utterance, so that lip movement is not scaled away.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from avsr.tracking.detectors.base import Face
from avsr.tracking.detectors.refine import CORNER_TO_LIPS, dark_spot, mouth_corners, profile_corner
from avsr.tracking.geometry import Crop, Pose
from avsr.tracking.quality import MOUTH_MATCH, likeness

MOUTH_WIDTH = 20  # ROI pixels between the corners of a frontal mouth
EYE_TO_MOUTH = 30  # and from eye to mouth corner in profile: the paper's 45, in a ROI shrunk from 48 to 32
EYE_TO_EYE = 26
BOX_TO_MOUTH = 0.38  # from eyes to mouth, as a share of a detector's box
CORNER_SHADOW = 1.6  # a corner is where the dark line between the lips ends, this far past the red of the lips
YAW = {"frontal": 0, "right": 90, "left": -90}
FACE_VIEWS = frozenset([*YAW, "auto"])
JAW_ROOM = 3  # the ROI's centre is this far below the mouth, and in profile as far ahead of the corner
SPREADS = (5, 3)  # how far each round of refinement may move a point, in the units of `refine`
BAND = 4  # half the height of a mouth that is open on average
_LIPS = 11 + 6j  # a corner of the box about the mouth

# The part of the face that is averaged, as a pose of its pixels, a width and a height.
_WINDOWS = {
    "frontal": (Pose(-22 - 15j, 0.5), 88, 60),
    "right": (Pose(-20 - 44j, 0.5), 80, 120),
    "left": (Pose(-19.5 - 44j, 0.5), 80, 120),
}


def face_pose(face: Face, view: str) -> Pose:
    """From a face's coordinates to the picture's."""
    points = {name: complex(*point) for name, point in face.points.items()}
    if view != "frontal":
        return _upright(points["eye"], points["mouth_corner"])
    eyes, eye_line = (points["eye_left"] + points["eye_right"]) / 2, points["eye_right"] - points["eye_left"]
    if abs(points["mouth_centre"] - eyes) < abs(eye_line):
        # The nostrils were taken for the mouth: it is covered, or a slant has brought the eyes closer together.
        drop = max(abs(eye_line) * EYE_TO_MOUTH / EYE_TO_EYE, BOX_TO_MOUTH * face.box[2])
        return _upright(eyes, eyes + 1j * drop * eye_line / abs(eye_line))
    return _upright(eyes, points["mouth_centre"])


def mean_face(sightings: Sequence[tuple[Crop, Pose]], view: str) -> Crop:
    """The mean of several pictures of a face, in the face's coordinates, without those whose mouth is covered."""
    window, width, height = _WINDOWS[view]
    pictures = np.array([crop.cut(pose.after(window), width, height) for crop, pose in sightings])
    start, stop = (window.inverse().at(corner) for corner in (-_LIPS, _LIPS))
    scores = likeness(pictures[:, int(start.imag) : int(stop.imag), int(start.real) : int(stop.real)])
    uncovered = pictures[scores >= min(MOUTH_MATCH[0], scores.max())]
    return Crop(uncovered.mean(axis=0, dtype=np.float32).round().astype(np.uint8), window.inverse())


def place_mouth(face: Crop, view: str) -> Pose:
    """From ROI pixels, with 0 at a frontal mouth's middle or a profile's corner, to the face's coordinates."""
    placement = Pose(0, 1)
    for spread in SPREADS:
        mouth, axis = face.to_pixels.after(placement)
        if view == "frontal":
            left, right = mouth_corners(face.pixels, mouth, EYE_TO_EYE * face.to_pixels.axis, spread=spread)
            found = Pose((left + right) / 2, (right - left + 2 * CORNER_SHADOW * face.to_pixels.axis) / MOUTH_WIDTH)
        else:
            eye = dark_spot(face.pixels, mouth - 1j * EYE_TO_MOUTH * axis, EYE_TO_MOUTH * abs(axis), spread=spread)
            forward = YAW[view] / 90 * EYE_TO_MOUTH * axis
            found = _upright(eye, profile_corner(face.pixels, mouth, forward, spread=spread))
        placement = face.to_pixels.inverse().after(found)
    return placement.after(Pose(1j * _middle_row(face, placement), 1)) if view == "frontal" else placement


def lips_centre(view: str) -> complex:
    """In ROI pixels from the point that `place_mouth` finds."""
    return YAW[view] / 90 * CORNER_TO_LIPS * EYE_TO_MOUTH


def roi_centre(view: str) -> complex:
    """In ROI pixels from the point that `place_mouth` finds."""
    return JAW_ROOM * complex(YAW[view] / 90, 1)


def _middle_row(face: Crop, placement: Pose) -> float:
    """The middle of the dark band between the lips. Teeth can split it in two, and the corners may follow either."""
    rows = np.arange(-12, 12.5, 0.5)
    picture = face.cut(placement.after(Pose(complex(-MOUTH_WIDTH / 2, rows[0]), 0.5)), 2 * MOUTH_WIDTH + 1, len(rows))
    band = cv2.morphologyEx(picture, cv2.MORPH_BLACKHAT, np.ones((4 * BAND + 1, 1), np.uint8))
    darkness = (band.astype(np.float32) ** 2).sum(axis=1) + 1e-3
    return float(np.average(rows, weights=darkness * np.exp(-((rows / BAND) ** 4))))


def _upright(eye: complex, mouth: complex) -> Pose:
    return Pose(mouth, (mouth - eye) / (EYE_TO_MOUTH * 1j))
