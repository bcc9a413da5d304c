"""One look of one face, followed through a clip."""

from typing import NamedTuple

import numpy as np

from avsr.arrays import Pixels
from avsr.features.dct import ROI_SIZE
from avsr.media import Frame, to_full_range
from avsr.tracking.detectors.base import Face
from avsr.tracking.geometry import Crop, Pose, crop_around, halve
from avsr.tracking.placement import face_pose, lips_centre, mean_face, place_mouth, roi_centre
from avsr.tracking.template import make_template

# Lengths are in the face's coordinates (see `placement`).
RIGID = {"frontal": (-21 - 37j, 21 - 9j), "right": (-20 - 38j, 14 - 9j), "left": (-14 - 38j, 20 - 9j)}
"""Opposite corners of what is followed: brows, eyes, nose and cheeks, which speech does not move."""
PIVOT = -18j  # the middle of those regions, where the alignment is surest
CROP_CENTRE, CROP_RADIUS = -7j, 38
MIN_MATCH = 0.5  # a correlation with the template below this means that the face has gone or turned
GOOD_MATCH = 0.85
MAX_SHIFT, MAX_TURN = 15, 0.35  # a fit further than this from its guess is a jump, and is rejected
SMOOTHING_SECONDS = 0.05
BATCH = 256  # frames whose crops are held before their ROIs are cut
MEAN_FRAMES = 15  # enough for a steady mean face


class Sighting(NamedTuple):
    """A face in one frame, before its ROI is cut."""

    time: float
    crop: Crop
    pose: Pose
    match: float
    full_range: bool
    frame_shape: tuple[int, ...]


class Mouth(NamedTuple):
    """A mouth in one frame."""

    roi: Pixels
    window: Pose
    """From the ROI's pixels, with 0 in its middle, to the frame."""
    centre: complex
    match: float
    margin: float
    """From the centre to the nearest edge of the frame, in the face's coordinates."""


class Follower:
    """Follows a face from the frame in which it was detected, and cuts its ROIs."""

    def __init__(self, frame: Frame, face: Face, view: str) -> None:
        self.view = view
        self.first_time = frame.time
        self.first_pose = self.pose = face_pose(face, view)
        self.home = self.pose
        """Where the face last matched well. Once lost, it is awaited there."""
        self.match = 1.0
        self._detected_lips = self.pose.inverse().at(complex(*face.points["mouth_centre"]))
        crop = _crop(frame, self.pose)
        self._template = make_template(crop, self.pose, RIGID[view])
        self._placement: Pose | None = None
        self._sightings = [Sighting(frame.time, crop, self.pose, self.match, frame.full_range, frame.luma.shape)]
        self._mouths: dict[float, Mouth] = {}

    def look(self, frame: Frame, guess: Pose) -> Sighting | None:
        """The face, if it is near the guess."""
        crop = _crop(frame, guess)
        pose, match = self._template.align(crop, guess)
        shift, turn = guess.inverse().after(pose)
        if match < MIN_MATCH or abs(shift) > MAX_SHIFT or abs(turn - 1) > MAX_TURN:
            return None
        return Sighting(frame.time, crop, pose, match, frame.full_range, frame.luma.shape)

    def keep(self, sighting: Sighting) -> None:
        self.pose, self.match = sighting.pose, sighting.match
        if self.match >= GOOD_MATCH:
            self.home = self.pose
        self._sightings.append(sighting)
        if len(self._sightings) == BATCH:
            self._cut_rois()

    def mouths(self) -> dict[float, Mouth]:
        """The mouth in each kept frame, by time."""
        if self._sightings:
            self._cut_rois()
        return self._mouths

    def _cut_rois(self) -> None:
        sightings, self._sightings = self._sightings, []
        poses = _smoothed(sightings)
        if self._placement is None:
            sample = [(sighting.crop, pose) for sighting, pose in zip(sightings, poses, strict=True)]
            face = mean_face(sample[:: max(1, len(sample) // MEAN_FRAMES)], self.view)
            self._placement = place_mouth(face, self.view)
        placed = self._placement.after(Pose(roi_centre(self.view), 1))
        still = len(sightings) + len(self._mouths) == 1  # with nothing to average, the detector knows best
        lips = self._detected_lips if still else self._placement.at(lips_centre(self.view))
        for sighting, pose in zip(sightings, poses, strict=True):
            window = pose.after(placed)
            roi = cut_roi(sighting.crop, window, sighting.full_range)
            centre, (height, width) = pose.at(lips), sighting.frame_shape
            margin = min(centre.real, centre.imag, width - centre.real, height - centre.imag) / abs(pose.axis)
            self._mouths[sighting.time] = Mouth(roi, window, centre, sighting.match, margin)


def cut_roi(crop: Crop, window: Pose, full_range: bool) -> Pixels:
    """Cut at twice the size and then halved, against aliasing."""
    roi = halve(crop.cut(window.after(Pose(-(ROI_SIZE / 2 - 0.25) * (1 + 1j), 0.5)), 2 * ROI_SIZE, 2 * ROI_SIZE))
    return roi if full_range else to_full_range(roi)


def _crop(frame: Frame, pose: Pose) -> Crop:
    scale = abs(pose.axis)
    return crop_around(frame.luma, pose.at(CROP_CENTRE), CROP_RADIUS * scale, scale / 2)


def _smoothed(sightings: list[Sighting]) -> list[Pose]:
    """Smooth scale and rotation, whose noise grows on the way down to the mouth. The position must not lag."""
    times = np.array([sighting.time for sighting in sightings])
    origins, axes = np.array([sighting.pose for sighting in sightings]).T
    weights = np.exp(-0.5 * np.clip((times[:, None] - times) / SMOOTHING_SECONDS, -9, 9) ** 2)
    smooth = weights @ axes / weights.sum(axis=1)
    return list(map(Pose, (origins + (axes - smooth) * PIVOT).tolist(), smooth.tolist()))
