"""From a video file to a mouth picture per frame (multi-view paper, sections 4.1 and 4.2)."""

import logging
from dataclasses import dataclass, replace

import cv2
import numpy as np

from avsr.arrays import Floats, Pixels
from avsr.errors import AvsrError, ClipError
from avsr.features.dct import ROI_SIZE
from avsr.media import open_media, to_full_range
from avsr.tracking.detectors.choice import load_detector
from avsr.tracking.follower import Follower, Mouth
from avsr.tracking.geometry import Pose, as_pairs
from avsr.tracking.lips import trace_lips
from avsr.tracking.placement import YAW
from avsr.tracking.pursuit import Pursuit
from avsr.tracking.quality import TALKING, confidence_of, is_blank, lip_movement
from avsr.tracking.turning import cut_gaps, eased, gaps_in_turns

VIEWS = (*YAW, "auto", "mouth")
MAX_PEOPLE = 3  # faces tried in turn, until one of them talks
GLIMPSE_SECONDS = 0.2  # a look that lasts less is a false detection, or the middle of a turn

logger = logging.getLogger(__name__)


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
    """(frames,) degrees: 0 frontal, +90 right, -90 left. Frames in a turn lie between these, and have no confidence."""
    contours: Floats | None = None
    """(frames, points, 2) lip outlines in ROI pixels."""


def track_mouth(path: str, *, view: str, detector: str | None = None, contours: bool = False) -> MouthTrack:
    """Follow the talker's mouth through a video or a still image, or raise `ClipError`.

    With the view `auto` each frame's view is found, and with `mouth` the whole frame is the ROI.
    """
    if view not in VIEWS:
        raise AvsrError(f'there is no view "{view}"; choose from {", ".join(VIEWS)}')
    track = _whole_frames(str(path)) if view == "mouth" else _find_talker(str(path), view, detector)
    return replace(track, contours=trace_lips(track.rois, track.confidence, track.yaw)) if contours else track


def _find_talker(path: str, view: str, detector: str | None) -> MouthTrack:
    """Follow the most obvious face. If its lips keep still it may be a listener or a poster, so try the others."""
    pursuit, track = _follow_person(path, view, detector, [])
    if track is None:
        raise ClipError(
            f'no {"" if view == "auto" else view + " "}face was found in "{path}"; check the view (it is "mouth" for '
            f"video that shows only a mouth), or try another detector.{pursuit.handicap}"
        )
    if pursuit.handicap and not track.confidence.all():
        logger.warning('"%s" has frames with no frontal face.%s', path, pursuit.handicap)
    candidate: MouthTrack | None = track
    others: list[Pose] = []
    while candidate and len(candidate.times) > 1:
        if lip_movement(candidate.rois[candidate.confidence > 0]) >= TALKING:
            return candidate
        others.append(pursuit.followers[0].first_pose)
        if len(others) == MAX_PEOPLE:
            break
        pursuit, candidate = _follow_person(path, view, detector, others)
    return track


def _follow_person(path: str, view: str, detector: str | None, others: list[Pose]) -> tuple[Pursuit, MouthTrack | None]:
    times = []
    with open_media(path) as media:
        pursuit = Pursuit(view, detector, media.origin, others)
        for frame in media.frames():
            times.append(frame.time)
            pursuit.step(frame)
    if not pursuit.followers:
        return pursuit, None
    if pursuit.found_late():
        with open_media(path) as again:
            pursuit.retrace(again.frames())
    return pursuit, _join(path, pursuit.followers, np.array(times), media.origin, detector)


def _join(path: str, followers: list[Follower], times: Floats, origin: str, detector: str | None) -> MouthTrack:
    """Lay the followers' mouths out on the clip's timeline."""
    period = (times[-1] - times[0]) / len(times)
    longest = max(followers, key=lambda follower: len(follower.mouths()))
    by_view: dict[str, dict[float, Mouth]] = {}
    for follower in followers:
        if follower is longest or len(follower.mouths()) * period >= GLIMPSE_SECONDS:
            by_view.setdefault(follower.view, {}).update(follower.mouths())
    rois = np.zeros((len(times), ROI_SIZE, ROI_SIZE), np.uint8)
    centres = np.full((len(times), 2), np.nan, np.float32)
    confidence, yaw = np.zeros((2, len(times)), np.float32)
    windows = np.full((len(times), 2), np.nan, complex)
    for view, mouths in by_view.items():
        frames = np.searchsorted(times, sorted(mouths))
        pictures, own, points, matches, margins = map(np.array, zip(*(mouths[times[i]] for i in frames), strict=True))
        rois[frames], windows[frames], centres[frames], yaw[frames] = pictures, own, as_pairs(points), YAW[view]
        confidence[frames] = confidence_of(pictures, matches, margins, period)
    found = ~np.isnan(centres[:, 0])
    yaw[:] = np.interp(times, times[found], yaw[found])
    if len(by_view) > 1:
        if (gaps := gaps_in_turns(times, found, yaw)).any():
            with open_media(path) as again:
                rois[gaps] = cut_gaps(again.frames(), gaps, times, windows)
        yaw[:] = eased(yaw, period)
        confidence[~np.isin(yaw, list(YAW.values()))] = 0
    view = max(by_view, key=lambda name: len(by_view[name]))
    name = load_detector(detector, view, origin).name
    return MouthTrack(view, name, origin, times, rois, centres, confidence, yaw)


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
