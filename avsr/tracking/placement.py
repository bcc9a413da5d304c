"""Where the ROI sits on a face (multi-view paper, sections 4.1 and 4.2).

A face's coordinates have the mouth at 0 and the eyes about 30 above it, in every view. The ROI is placed once, on the
typical face of the utterance, so that lip movement is not scaled away.
"""

from collections.abc import Sequence

import numpy as np

from avsr.tracking.detectors.base import Face
from avsr.tracking.detectors.refine import dark_spot, mouth_corners, profile_corner
from avsr.tracking.geometry import Crop, Pose

MOUTH_WIDTH = 20  # ROI pixels between the corners of a frontal mouth
EYE_TO_MOUTH = 30  # and from eye to mouth corner in profile: the paper's 45, in a ROI shrunk from 48 to 32
EYE_TO_EYE = 26
CORNER_SHADOW = 1.6  # a corner is where the dark line between the lips ends, this far past the red of the lips
YAW = {"frontal": 0, "right": 90, "left": -90}
JAW_ROOM = 3  # the ROI's centre is this far below the mouth, and in profile this far ahead of the corner
SPREADS = (4, 3)  # how far each round of refinement may move a point, in the units of `refine`
TYPICAL_SHARE = 0.65  # of the frames, those nearest their mean; a covered or wide-open mouth is not among them

# The part of the face that is averaged, as a pose of its pixels, a width and a height.
_WINDOWS = {
    "frontal": (Pose(-22 - 15j, 0.5), 88, 60),
    "right": (Pose(-20 - 44j, 0.5), 80, 120),
    "left": (Pose(-19.5 - 44j, 0.5), 80, 120),
}


def face_pose(face: Face, view: str) -> Pose:
    """From a face's coordinates to the picture's."""
    points = {name: complex(*point) for name, point in face.points.items()}
    if view == "frontal":
        return _upright((points["eye_left"] + points["eye_right"]) / 2, points["mouth_centre"])
    return _upright(points["eye"], points["mouth_corner"])


def typical_face(sightings: Sequence[tuple[Crop, Pose]], view: str) -> Crop:
    """The mean of the most ordinary of several pictures of a face, in the face's coordinates."""
    window, width, height = _WINDOWS[view]
    pictures = np.array([crop.cut(pose.after(window), width, height) for crop, pose in sightings], np.float32)
    distances = np.abs(pictures - pictures.mean(axis=0)).sum(axis=(1, 2))
    ordinary = np.argsort(distances)[: int(np.ceil(TYPICAL_SHARE * len(pictures)))]
    return Crop(pictures[ordinary].mean(axis=0).round().astype(np.uint8), window.inverse())


def place_mouth(face: Crop, view: str) -> Pose:
    """From ROI pixels, with 0 at a frontal mouth's middle or a profile's corner, to the face's coordinates."""
    pixels, start = face
    mouth, eye, axis = start.origin, start.at(-EYE_TO_MOUTH * 1j), start.axis
    for spread in SPREADS:
        if view == "frontal":
            left, right = mouth_corners(pixels, mouth, EYE_TO_EYE * start.axis, spread=spread)
            mouth, axis = (left + right) / 2, (right - left + 2 * CORNER_SHADOW * start.axis) / MOUTH_WIDTH
        else:
            eye = dark_spot(pixels, eye, EYE_TO_MOUTH * abs(axis), spread=spread)
            mouth = profile_corner(pixels, mouth, YAW[view] / 90 * EYE_TO_MOUTH * axis, spread=spread)
            axis = _upright(eye, mouth).axis
    return start.inverse().after(Pose(mouth, axis))


def roi_centre(view: str) -> complex:
    """In ROI pixels from the point that `place_mouth` finds."""
    return JAW_ROOM * complex(YAW[view] / 90, 1)


def _upright(eye: complex, mouth: complex) -> Pose:
    return Pose(mouth, (mouth - eye) / (EYE_TO_MOUTH * 1j))
