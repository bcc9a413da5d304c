"""One face in one view, followed through a clip."""

from typing import NamedTuple

from avsr.arrays import Pixels
from avsr.features.dct import ROI_SIZE
from avsr.media import Frame
from avsr.tracking.detectors.base import Face
from avsr.tracking.patches import Crop, Pose, crop_around, halve
from avsr.tracking.template import make_template

# A face's coordinates are in ROI pixels, with the mouth at 0 and the eyes about 30 above it.
EYES_TO_MOUTH = 30
RIGID = {"frontal": (-21 - 37j, 21 - 9j), "right": (-20 - 38j, 14 - 9j), "left": (-14 - 38j, 20 - 9j)}
CROP_CENTRE, CROP_RADIUS = -9j, 36
MIN_MATCH = 0.7  # a correlation with the template below this means that the face has gone, or has turned
MAX_JUMP = 12  # no head moves further between two frames
BATCH = 128  # frames whose crops are held before their ROIs are cut


class Glimpse(NamedTuple):
    """A face in one frame, before its ROI is cut."""

    index: int
    crop: Crop
    pose: Pose
    match: float
    full_range: bool


class Mouth(NamedTuple):
    """A mouth in one frame."""

    roi: Pixels
    centre: complex
    match: float


def face_pose(face: Face, view: str) -> Pose:
    """From a face's coordinates to the picture's."""
    points = {name: complex(*point) for name, point in face.points.items()}
    if view == "frontal":
        mouth, eyes = points["mouth_centre"], (points["eye_left"] + points["eye_right"]) / 2
        return Pose(mouth, (mouth - eyes) / (1j * EYES_TO_MOUTH))
    mouth = points["mouth_corner"]
    return Pose(mouth, complex(abs((mouth - points["eye"]).imag) / EYES_TO_MOUTH))


class Follower:
    def __init__(self, frame: Frame, pose: Pose, view: str) -> None:
        self.view = view
        self.pose = pose
        self.mouths: dict[int, Mouth] = {}
        self._template = make_template(_crop(frame, pose), pose, RIGID[view])
        self._glimpses: list[Glimpse] = []
        self._placement = Pose(0, 1)

    def follow(self, index: int, frame: Frame, guess: Pose) -> Pose | None:
        """Look for the face near a guess, and keep it if it is there."""
        crop = _crop(frame, guess)
        pose, match = self._template.align(crop, guess)
        if match < MIN_MATCH or abs(pose.origin - guess.origin) > MAX_JUMP * abs(guess.axis):
            return None
        self._glimpses.append(Glimpse(index, crop, pose, match, frame.full_range))
        if len(self._glimpses) == BATCH:
            self.cut_rois()
        return pose

    def cut_rois(self) -> None:
        for glimpse in self._glimpses:
            pose = glimpse.pose.after(self._placement)
            corner = Pose(-(ROI_SIZE / 2 - 0.25) * (1 + 1j), 0.5)
            roi = halve(glimpse.crop.cut(pose.after(corner), 2 * ROI_SIZE, 2 * ROI_SIZE))
            self.mouths[glimpse.index] = Mouth(roi, pose.origin, glimpse.match)
        self._glimpses.clear()


def _crop(frame: Frame, pose: Pose) -> Crop:
    scale = abs(pose.axis)
    return crop_around(frame.luma, pose.at(CROP_CENTRE), CROP_RADIUS * scale, scale / 2)
