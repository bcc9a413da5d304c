"""YuNet (Wu, Peng and Yu, 2023), a small neural detector that also finds faces in full profile."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from avsr.arrays import Array, Pixels
from avsr.errors import AvsrError
from avsr.tracking.detectors.base import Detector, Face
from avsr.tracking.detectors.patches import Patch, as_points, square, whole_picture
from avsr.tracking.detectors.pool import Pool
from avsr.tracking.detectors.refine import CORNER_TO_LIPS, dark_spot, mouth_corners, profile_corner

REPOSITORY = "opencv/face_detection_yunet"
FILE = "face_detection_yunet_2023mar.onnx"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
CHOICES = (
    f"Set AVSR_YUNET to a copy of {FILE} (from {REPOSITORY} on the Hugging Face hub), or choose another detector: "
    "viola-jones, which misses many real profiles, or a file from `avsr localiser train`"
)

# The picture is searched at these sizes in turn, until a face is certain.
SIDES = (96, 192, 384)
MARGIN = 0.18  # the network does badly on a face that fills its input, and gives NaN for inputs under 33 pixels
CLOSE_UP = 128  # the side of a second look at one face
CLOSE_UP_SPAN = 1.6  # in face heights
# A profile's points are unsteady, so they are averaged over close-ups: rounds of turns, in radians from upright.
ROUNDS = {"frontal": ((0.0, 0.0),), "right": ((-0.45, 0.0, 0.45), (0.0, 0.0))}
HINT, ACCEPTED, CERTAIN = 0.3, 0.6, 0.8  # scores that earn a close-up, make a face, and end the search
MAX_FACES = 4
PROFILE_TURN = 0.16  # see `Sighting.turn`; frontal faces stay under 0.1, and full profiles have about 0.4


def find_weights() -> Path:
    """The file that AVSR_YUNET names, or else the makers' own, fetched once into the hub's cache."""
    if os.environ.get("AVSR_YUNET"):
        return Path(os.environ["AVSR_YUNET"]).expanduser()
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, FILE)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(REPOSITORY, FILE, token=False))
    except Exception as error:  # the hub's client raises its transport's exceptions as well as its own
        raise AvsrError(f"YuNet's weights could not be fetched ({type(error).__name__}). {CHOICES}.") from error


@dataclass(frozen=True)
class Sighting:
    """One output of the network, in the picture's coordinates."""

    score: float
    height: float
    points: Array
    """(6,) complex: left and right eye, nose, left and right mouth corner, and the middle of the box."""

    @property
    def down(self) -> complex:
        """From between the eyes to between the mouth corners."""
        return complex(self.points[3:5].mean() - self.points[:2].mean())

    @property
    def turn(self) -> float:
        """How far the nose is to the right of the line `down`, as a share of its length."""
        return -(complex(self.points[2] - self.points[:2].mean()) / self.down).imag


class YuNet(Detector):
    name = "yunet"
    key = f"{name}-1-{SHA256[:16]}"
    colour = True

    def __init__(self, weights: Path) -> None:
        try:
            with weights.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise AvsrError(f'YuNet\'s weights "{weights}" cannot be read ({error.strerror}). {CHOICES}.') from error
        if digest != SHA256:
            raise AvsrError(f'"{weights}" is not YuNet: its SHA-256 is {digest}, not {SHA256}. {CHOICES}.')
        # A network for each use, because a change of input size makes it lay out its memory again.
        make = partial(cv2.FaceDetectorYN.create, str(weights), "", (CLOSE_UP, CLOSE_UP), HINT)
        self._networks = {side: Pool(make) for side in (*SIDES, CLOSE_UP)}

    def find_view(self, image: Pixels) -> tuple[str, Face] | None:
        sightings = self._search(image, "right")
        if not sightings:
            return None
        turn = sightings[0].turn
        view = "frontal" if abs(turn) < PROFILE_TURN else "right" if turn > 0 else "left"
        faces = self.detect(image, view)
        return (view, faces[0]) if faces else None

    def _detect(self, image: Pixels, view: str) -> list[Face]:
        place_points = _frontal_points if view == "frontal" else _profile_points
        return [
            Face(square(complex(seen.points[5]), seen.height), as_points(place_points(image, seen)), seen.score)
            for seen in self._search(image, view)
            if view == "frontal" or seen.turn > -PROFILE_TURN
        ]

    def _search(self, image: Pixels, view: str) -> list[Sighting]:
        """Certain faces first, and of those the largest."""
        found: list[Sighting] = []
        for side in SIDES:
            for seen in self._run(image, whole_picture(image, side, MARGIN), side)[:MAX_FACES]:
                for turns in ROUNDS[view]:
                    seen = self._look_closer(image, seen, turns)
                if seen.score >= ACCEPTED:
                    found.append(seen)
            if any(seen.score >= CERTAIN for seen in found):
                break
        faces: list[Sighting] = []
        for seen in sorted(found, key=lambda seen: (min(seen.score, CERTAIN), seen.height), reverse=True):
            if all(abs(seen.points[5] - other.points[5]) > other.height / 2 for other in faces):
                faces.append(seen)
        return faces

    def _look_closer(self, image: Pixels, seen: Sighting, turns: Sequence[float]) -> Sighting:
        """The average over close-ups of a face, every other one mirrored."""
        step = np.exp(1j * np.angle(seen.down / 1j)) * seen.height * CLOSE_UP_SPAN / CLOSE_UP
        looks = []
        for index, turn in enumerate(turns):
            patch = Patch.around(seen.points[5], step * np.exp(1j * turn), (CLOSE_UP, CLOSE_UP))
            sightings = self._run(image, patch, CLOSE_UP, mirror=index % 2 == 1)
            looks += [look for look in sightings if abs(look.points[5] - seen.points[5]) < seen.height / 2][:1]
        if not looks:
            return Sighting(0.0, seen.height, seen.points)
        weights = [look.score**8 for look in looks]  # scores differ little, so sharpen them
        return Sighting(
            max(look.score for look in looks),
            float(np.average([look.height for look in looks], weights=weights)),
            np.average([look.points for look in looks], axis=0, weights=weights),
        )

    def _run(self, image: Pixels, patch: Patch, side: int, *, mirror: bool = False) -> list[Sighting]:
        pixels: Array = patch.cut(image)
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels
        with self._networks[side].borrow() as network:
            network.setInputSize(patch.size)
            _, rows = network.detect(cv2.flip(pixels, 1) if mirror else pixels)
        sightings = []
        for row in [] if rows is None else rows.astype(float):
            points = np.append(row[4:14:2] + 1j * row[5:14:2], complex(*(row[:2] + row[2:4] / 2)))
            if mirror:
                points = (patch.size[0] - 1 - points.conj())[[1, 0, 2, 4, 3, 5]]
            sightings.append(Sighting(float(row[14]), float(row[3] * abs(patch.step)), patch.to_picture(points)))
        return sightings


def _frontal_points(image: Pixels, seen: Sighting) -> dict[str, complex]:
    left, right = (dark_spot(image, eye, abs(seen.down), spread=2) for eye in seen.points[:2])
    mouth_left, mouth_right = mouth_corners(image, seen.points[3:5].mean(), right - left, spread=3)
    return {
        "eye_left": left,
        "eye_right": right,
        "nose": seen.points[2],
        "mouth_left": mouth_left,
        "mouth_right": mouth_right,
        "mouth_centre": (mouth_left + mouth_right) / 2,
    }


def _profile_points(image: Pixels, seen: Sighting) -> dict[str, complex]:
    eye, _, nose, corner, hidden_corner, _ = seen.points
    forward = seen.down / 1j
    corner = profile_corner(image, corner, forward, spread=3)
    return {
        "eye": dark_spot(image, eye, abs(forward), spread=3),
        "nose": nose,
        "mouth_corner": corner,
        # The network puts the hidden corner at the front of the lips, which gives a second opinion.
        "mouth_centre": (corner + CORNER_TO_LIPS * forward + hidden_corner) / 2,
    }
