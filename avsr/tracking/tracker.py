"""From a video file to a mouth picture per frame (multi-view paper, sections 4.1 and 4.2)."""

from dataclasses import dataclass

import cv2
import numpy as np

from avsr.arrays import Floats, Pixels
from avsr.errors import AvsrError, ClipError
from avsr.features.dct import ROI_SIZE
from avsr.media import open_media, to_full_range
from avsr.tracking.detectors.choice import load_detector
from avsr.tracking.follower import Follower
from avsr.tracking.geometry import Pose
from avsr.tracking.pursuit import Pursuit
from avsr.tracking.quality import TALKING, confidence_of, is_blank, lip_movement

YAW = {"frontal": 0, "right": 90, "left": -90}
VIEWS = (*YAW, "auto", "mouth")
MAX_PEOPLE = 3  # faces tried in turn, until one of them talks
GLIMPSE_SECONDS = 0.2  # a look that lasts less is a false detection, or the middle of a turn


@dataclass(frozen=True)
class MouthTrack:
    """The talker's mouth in every frame of a clip."""

    view: str
    """`frontal`, `right`, `left` or `mouth`. For `auto`, the view of most frames."""
    detector: str
    origin: str
    times: Floats
    """(frames,) seconds from the start of the clip."""
    rois: Pixels
    """(frames, 32, 32), black where there is no face."""
    centres: Floats
    """(frames, 2) x and y in the frame as a player shows it, NaN where there is no face."""
    confidence: Floats
    """(frames,) from 0, where there is no mouth to see, to 1."""
    yaw: Floats
    """(frames,) degrees: 0 frontal, +90 right, -90 left. Frames with no face lie between their neighbours."""
    contours: Floats | None = None
    """(frames, points, 2) lip outlines in ROI pixels."""


def track_mouth(path: str, *, view: str, detector: str | None = None, contours: bool = False) -> MouthTrack:
    """Follow the talker's mouth through a video or a still image, or raise `ClipError`.

    With the view `auto` each frame's view is found, and with `mouth` the whole frame is the ROI.
    """
    if view not in VIEWS:
        raise AvsrError(f'there is no view "{view}"; choose from {", ".join(VIEWS)}')
    track = _whole_frames(str(path)) if view == "mouth" else _find_talker(str(path), view, detector)
    return track


def _find_talker(path: str, view: str, detector: str | None) -> MouthTrack:
    """Follow the most obvious face. If its lips keep still it may be a listener or a poster, so try the others."""
    tracks: list[tuple[float, MouthTrack]] = []
    others: list[Pose] = []
    for _ in range(MAX_PEOPLE):
        followers, times, origin = _follow_person(path, view, detector, others)
        if not followers:
            break
        track = _join(followers, times, origin, detector)
        tracks.append((lip_movement(track.rois[track.confidence > 0]), track))
        if tracks[-1][0] >= TALKING or len(times) == 1:
            break
        others.append(followers[0].first_pose)
    if not tracks:
        raise ClipError(
            f'no {"" if view == "auto" else view + " "}face was found in "{path}"; check the view, or try another '
            'detector, or the view "mouth" for video that shows only a mouth'
        )
    return next((track for movement, track in tracks if movement >= TALKING), tracks[0][1])


def _follow_person(
    path: str, view: str, detector: str | None, others: list[Pose]
) -> tuple[list[Follower], list[float], str]:
    times = []
    with open_media(path) as media:
        pursuit = Pursuit(view, detector, media.origin, others)
        for frame in media.frames():
            times.append(frame.time)
            pursuit.step(frame)
    # Frames that the detector failed on or skipped get a second chance, now that the face's look is known.
    last_found = max((follower.first_time for follower in pursuit.followers), default=-np.inf)
    if min(pursuit.missed, default=np.inf) < last_found:
        for follower in pursuit.followers:
            follower.pose = follower.first_pose
        with open_media(path) as again:
            for frame in again.frames():
                if frame.time >= last_found:
                    break
                if frame.time in pursuit.missed:
                    pursuit.follow(frame)
    return pursuit.followers, times, media.origin


def _join(followers: list[Follower], times: list[float], origin: str, detector: str | None) -> MouthTrack:
    """Lay the followers' mouths out on the clip's timeline."""
    followers = sorted(followers, key=lambda follower: -len(follower.mouths()))
    period = (times[-1] - times[0]) / len(times)
    rois = np.zeros((len(times), ROI_SIZE, ROI_SIZE), np.uint8)
    centres = np.full((len(times), 2), np.nan, np.float32)
    confidence, yaw = np.zeros((2, len(times)), np.float32)
    for follower in followers:
        mouths = follower.mouths()
        if follower is followers[0] or len(mouths) * period >= GLIMPSE_SECONDS:
            frames = np.searchsorted(times, list(mouths))
            pictures, points, matches = map(np.array, zip(*mouths.values(), strict=True))
            rois[frames], yaw[frames] = pictures, YAW[follower.view]
            centres[frames] = np.column_stack([points.real, points.imag])
            confidence[frames] = confidence_of(pictures, matches)
    found = ~np.isnan(centres[:, 0])
    view = max(YAW, key=lambda name: np.sum(yaw[found] == YAW[name]))
    yaw[:] = np.interp(times, np.compress(found, times), yaw[found])
    name = load_detector(detector, view, origin).name
    return MouthTrack(view, name, origin, np.array(times), rois, centres, confidence, yaw)


def _whole_frames(path: str) -> MouthTrack:
    times, rois, centres = [], [], []
    with open_media(path) as media:
        for frame in media.frames():
            roi = np.asarray(cv2.resize(frame.luma, (ROI_SIZE, ROI_SIZE), interpolation=cv2.INTER_AREA), np.uint8)
            height, width = frame.luma.shape
            times.append(frame.time)
            rois.append(roi if frame.full_range else to_full_range(roi))
            centres.append((np.nan, np.nan) if is_blank(roi) else ((width - 1) / 2, (height - 1) / 2))
    points = np.array(centres, np.float32)
    confidence = np.isfinite(points[:, 0]).astype(np.float32)
    if not confidence.any():
        raise ClipError(f'every frame of "{path}" is blank')
    return MouthTrack("mouth", "", media.origin, np.array(times), np.array(rois), points, confidence, 0 * confidence)
