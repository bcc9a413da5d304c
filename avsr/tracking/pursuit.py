"""Staying on one person through a clip: when to call the detector, and whose face it has found."""

from collections.abc import Sequence

import cv2

from avsr.arrays import Pixels
from avsr.media import Frame
from avsr.tracking.detectors.base import Face
from avsr.tracking.detectors.choice import find_view, load_detector
from avsr.tracking.follower import Follower, Sighting
from avsr.tracking.geometry import Pose
from avsr.tracking.placement import face_pose
from avsr.tracking.quality import is_blank

BACK_OFF = 0.5  # the wait for the next search, as a share of the time for which the face has been missing
MAX_WAIT_SECONDS = 1.0
MAX_LOOKS = 4  # followers tried on each frame: the first, and the most recently used
SAME_LOOK = 0.85  # a detected face that matches an earlier template this well goes to that template's follower
FACE_CENTRE, FACE_RADIUS = -16j, 32  # in the face's coordinates


class Pursuit:
    """The followers of one person. A new one starts whenever the person looks too different, as after a turn."""

    def __init__(self, view: str, detector: str | None, origin: str, others: Sequence[Pose] = ()) -> None:
        self.followers: list[Follower] = []
        self.missed: set[float] = set()
        """The times of the frames, blank ones aside, in which the person was not found."""
        self._view, self._detector, self._origin = view, detector, origin
        self._others = list(others)
        self._last_seen: Frame | None = None
        self._next_search = 0.0
        self._missing_since: float | None = None

    def step(self, frame: Frame) -> None:
        """Take the next frame."""
        if self.follow(frame):
            self._last_seen, self._missing_since = frame, None
        elif not is_blank(frame.luma):
            if self._missing_since is None:
                self._missing_since = self._next_search = frame.time
            if frame.time >= self._next_search:
                if self._search(frame):
                    self._last_seen, self._missing_since = frame, None
                    return
                self._next_search = frame.time + min(BACK_OFF * (frame.time - self._missing_since), MAX_WAIT_SECONDS)
            self.missed.add(frame.time)

    def follow(self, frame: Frame) -> bool:
        """Look for the person where each follower last saw them."""
        seen = [
            (follower, sighting) for follower in self._active() if (sighting := follower.look(frame, follower.pose))
        ]
        for follower, sighting in seen[1:]:
            if _apart(sighting.pose, seen[0][1].pose) and follower.first_time > seen[0][0].first_time:
                # Nobody is in two places at once: this one was taken for the person while they were away.
                self.followers.remove(follower)
                self._others.append(sighting.pose)
        return self._keep_best([pair for pair in seen if pair[0] in self.followers])

    def _active(self) -> list[Follower]:
        return self.followers[:1] + self.followers[1:][1 - MAX_LOOKS :]

    def _keep_best(self, seen: list[tuple[Follower, Sighting]]) -> bool:
        if seen:
            follower, sighting = max(seen, key=lambda pair: pair[1].match)
            follower.keep(sighting)
        return bool(seen)

    def _search(self, frame: Frame) -> bool:
        view, faces = self._detect(frame)
        for face in faces:
            new = Follower(frame, face, view)
            if self._was_beside(new):
                self._others.append(new.pose)
                continue
            known = [(f, f.look(frame, face_pose(face, view))) for f in self._active() if f.view == view]
            if self._keep_best([(f, sighting) for f, sighting in known if sighting and sighting.match >= SAME_LOOK]):
                return True
            if sighting := new.look(frame, new.pose):
                self.followers.append(new)
                new.keep(sighting)
                return True
        return False

    def _was_beside(self, new: Follower) -> bool:
        """Whether a face was already there, elsewhere in the picture, when the person was last seen."""
        if self._last_seen is None or not all(_apart(new.pose, follower.pose) for follower in self._active()):
            return False
        return new.look(self._last_seen, new.pose) is not None

    def _detect(self, frame: Frame) -> tuple[str, list[Face]]:
        if self._view == "auto":
            found = find_view(self._without_others(frame.colour()), self._detector, self._origin)
            return (found[0], [found[1]]) if found else ("", [])
        detector = load_detector(self._detector, self._view, self._origin)
        image = self._without_others(frame.colour() if detector.colour else frame.luma)
        return self._view, detector.detect(image, self._view)

    def _without_others(self, image: Pixels) -> Pixels:
        """Paint over the faces of other people, so that the detector goes on to less obvious ones."""
        if self._others:
            image = image.copy()
        for pose in self._others[-MAX_LOOKS:]:
            centre = pose.at(FACE_CENTRE)
            cv2.circle(
                image, (round(centre.real), round(centre.imag)), round(FACE_RADIUS * abs(pose.axis)), (128,) * 3, -1
            )
        return image


def _apart(one: Pose, other: Pose) -> bool:
    return abs(one.at(FACE_CENTRE) - other.at(FACE_CENTRE)) > FACE_RADIUS * (abs(one.axis) + abs(other.axis)) * 0.75
