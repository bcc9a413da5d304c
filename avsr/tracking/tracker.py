"""From a video file to a mouth picture per frame (multi-view paper, sections 4.1 and 4.2)."""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats, Pixels
from avsr.errors import ClipError
from avsr.features.dct import ROI_SIZE
from avsr.media import open_media
from avsr.tracking.detectors.choice import load_detector
from avsr.tracking.follower import Follower, face_pose

YAW = {"frontal": 0, "right": 90, "left": -90, "mouth": 0}


@dataclass(frozen=True)
class MouthTrack:
    """The talker's mouth in every frame of a clip."""

    view: str
    detector: str
    origin: str
    times: Floats
    rois: Pixels
    centres: Floats
    confidence: Floats
    yaw: Floats
    contours: Floats | None = None


def track_mouth(path: str, *, view: str, detector: str | None = None, contours: bool = False) -> MouthTrack:
    view = "frontal" if view == "auto" else view
    times, follower = [], None
    with open_media(str(path)) as media:
        finder = load_detector(detector, view, media.origin)
        for index, frame in enumerate(media.frames()):
            times.append(frame.time)
            pose = follower and follower.follow(index, frame, follower.pose)
            if pose is None and (faces := finder.detect(frame.colour() if finder.colour else frame.luma, view)):
                guess = face_pose(faces[0], view)
                follower = follower or Follower(frame, guess, view)
                pose = follower.follow(index, frame, guess)
            if follower and pose:
                follower.pose = pose
    if follower is None:
        raise ClipError(f'no {view} face was found in "{path}"')
    follower.cut_rois()
    rois = np.zeros((len(times), ROI_SIZE, ROI_SIZE), np.uint8)
    centres = np.full((len(times), 2), np.nan, np.float32)
    confidence = np.zeros(len(times), np.float32)
    for index, mouth in follower.mouths.items():
        rois[index], centres[index], confidence[index] = (
            mouth.roi,
            (mouth.centre.real, mouth.centre.imag),
            min(mouth.match, 1),
        )
    yaw = np.full(len(times), YAW[view], np.float32)
    return MouthTrack(view, finder.name, media.origin, np.array(times), rois, centres, confidence, yaw)
