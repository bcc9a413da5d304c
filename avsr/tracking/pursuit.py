"""Staying on one person through a clip: when to call the detector, and whose face it has found."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

import cv2

from avsr.arrays import Pixels
from avsr.errors import AvsrError
from avsr.media import Frame
from avsr.tracking.detectors.base import Face
from avsr.tracking.detectors.choice import find_view, load_detector
from avsr.tracking.follower import GOOD_MATCH, Follower, Sighting
from avsr.tracking.geometry import Pose
from avsr.tracking.quality import is_blank

BACK_OFF = 0.5  # the wait for the next search, as a share of the time for which the face has been missing
MAX_WAIT_SECONDS = 2.0
MAX_LOOKS = 4  # followers tried on each frame: the first and the newest
YOUNG_SECONDS, STEADY_MATCH = 0.25, 0.92  # a template that stops matching so soon was taken in the middle of a turn
PASSING_SECONDS = 0.15  # but one that has matched for longer keeps its frames: the head may be turning back
FACE_CENTRE, FACE_RADIUS = -16j, 32  # in the face's coordinates
GREY = (128, 128, 128)


class Pursuit:
    """The followers of one person. A new one starts whenever the person looks too different, as after a turn."""

    def __init__(self, view: str, detector: str | None, origin: str, others: Sequence[Pose] = ()) -> None:
        self.followers: list[Follower] = []
        self._missed: set[float] = set()  # times, those of blank frames aside
        self.handicap = ""
        """Why the view `auto` had to become `frontal`: frontal footage must work without the profile detector."""
        self._view, self._detector, self._origin = view, detector, origin
        self._others = list(others)
        self._last_seen: Frame | None = None
        self._missing_since: float | None = None
        self._next_search = 0.0

    def step(self, frame: Frame) -> None:
        """Take the next frame."""
        found = self._follow(frame)
        if found and found.match < STEADY_MATCH and self._on_trial(found, frame.time, YOUNG_SECONDS):
            found = self._search(frame) or found
        elif not found and not is_blank(frame.luma):
            if self._missing_since is None:
                self._missing_since = self._next_search = frame.time
            if frame.time >= self._next_search:
                found = self._search(frame)
                self._next_search = frame.time + min(BACK_OFF * (frame.time - self._missing_since), MAX_WAIT_SECONDS)
            if not found:
                self._missed.add(frame.time)
        if found:
            self._last_seen, self._missing_since = frame, None

    def found_late(self) -> bool:
        """Whether frames were missed before the newest follower started, so that `retrace` may recover them."""
        return any(time < self.followers[-1].first_time for time in self._missed)

    def retrace(self, frames: Iterable[Frame]) -> None:
        """Go through the clip again for the frames that the detector skipped or failed on."""
        end = self.followers[-1].first_time
        for follower in self.followers:
            follower.pose = follower.home = follower.first_pose
        for frame in takewhile(lambda frame: frame.time < end, frames):
            if frame.time in self._missed:
                self._follow(frame)

    def _follow(self, frame: Frame) -> Follower | None:
        """Look for the person where each follower last saw them, and give the frame to the one that matches best."""
        seen: list[tuple[Follower, Sighting]] = []
        for follower in self._active():
            sighting = follower.look(frame, follower.pose)
            if sighting and seen and _apart(sighting.pose, seen[0][1].pose):
                # Nobody is in two places at once: this face was taken for the person's while they were away.
                self._dismiss(follower)
                self._others.append(sighting.pose)
            elif sighting:
                seen.append((follower, sighting))
            follower.pose = follower.home
        return _keep_best(seen)

    def _active(self) -> list[Follower]:
        return self.followers[:1] + self.followers[1:][1 - MAX_LOOKS :]

    def _on_trial(self, follower: Follower, time: float, seconds: float) -> bool:
        """The first follower is trusted, unless a detector chose its profile: it says so of half-turned faces too."""
        trusted = follower is self.followers[0] and follower.view in ("frontal", self._view)
        return not trusted and 0 < time - follower.first_time < seconds

    def _dismiss(self, follower: Follower) -> None:
        self.followers.remove(follower)
        self._missed.update(follower.mouths())

    def _search(self, frame: Frame) -> Follower | None:
        view, faces = self._detect(frame)
        for face in faces:
            new = Follower(frame, face, view)
            if self._was_beside(new):
                self._others.append(new.pose)
                continue
            if self.followers and self._on_trial(self.followers[-1], frame.time, PASSING_SECONDS):
                self._dismiss(self.followers[-1])
            self._missed.discard(frame.time)
            near = [old for old in self._active() if old.view == view and not _apart(old.pose, new.pose)]
            known = [(old, old.look(frame, new.pose)) for old in near]
            if old := _keep_best([(old, seen) for old, seen in known if seen and seen.match >= GOOD_MATCH]):
                return old
            self.followers.append(new)
            return new
        return None

    def _was_beside(self, new: Follower) -> bool:
        """Whether a face was already there, elsewhere in the picture, when the person was last seen."""
        if self._last_seen is None or not all(_apart(new.pose, follower.pose) for follower in self._active()):
            return False
        return new.look(self._last_seen, new.pose) is not None

    def _detect(self, frame: Frame) -> tuple[str, list[Face]]:
        if self._view == "auto":
            try:
                found = find_view(self._without_others(frame.colour()), self._detector, self._origin)
                return (found[0], [found[1]]) if found else ("", [])
            except AvsrError as error:
                if self._detector is not None:
                    raise
                self._view, self.handicap = "frontal", f" Profiles were not looked for: {error}"
        detector = load_detector(self._detector, self._view, self._origin)
        image = self._without_others(frame.colour() if detector.colour else frame.luma)
        return self._view, detector.detect(image, self._view)

    def _without_others(self, image: Pixels) -> Pixels:
        """Paint over other people's faces, so that the detector goes on to less obvious ones."""
        if self._others:
            image = image.copy()
        for pose in self._others[-MAX_LOOKS:]:
            centre = pose.at(FACE_CENTRE)
            cv2.circle(image, (round(centre.real), round(centre.imag)), round(FACE_RADIUS * abs(pose.axis)), GREY, -1)
        return image


def _keep_best(seen: list[tuple[Follower, Sighting]]) -> Follower | None:
    if not seen:
        return None
    follower, sighting = max(seen, key=lambda pair: pair[1].match)
    follower.keep(sighting)
    return follower


def _apart(one: Pose, other: Pose) -> bool:
    """Whether two faces overlap too little to be one."""
    return abs(one.at(FACE_CENTRE) - other.at(FACE_CENTRE)) > 0.75 * FACE_RADIUS * (abs(one.axis) + abs(other.axis))
