"""Where the cameras stand, and what they see of a performance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from avsr.arrays import Floats, Pixels
from avsr.corpus.synthetic.mesh import draw
from avsr.corpus.synthetic.performance import Performance
from avsr.errors import AvsrError

SIZE = 192  # pixels each way; the mouth is about 32 across
OVERSAMPLING = 2  # drawn larger and then shrunk, for smooth edges
FIELD = 310.0  # millimetres that the picture spans
AIM = np.array([0, -16, 22])  # the point of the head in the middle of the picture
WALL = (50, 62, 78)  # darker than any skin, so that lips in profile stand out in grey too
SENSOR_NOISE = 2.5  # grey levels
PROFILE = 90


@dataclass(frozen=True)
class Camera:
    name: str
    degrees: int = 0
    """From the front. Positive angles see the right cheek, and the nose points to the picture's right."""

    @property
    def kind(self) -> str:
        """The view that the tracker is told."""
        if self.name == "turning":
            return "auto"
        if abs(self.degrees) < PROFILE / 2:
            return "frontal"
        return "right" if self.degrees > 0 else "left"


def find_camera(name: str) -> Camera:
    if name in ("frontal", "turning", "covered"):
        return Camera(name)
    match = re.fullmatch(r"(right|left)([1-9]|[1-8][0-9]|90)?", name)
    if match is None:
        raise AvsrError(
            f'there is no camera "{name}": choose frontal, right, left, turning, covered, '
            "or a side with 1 to 90 degrees from the front, such as right45"
        )
    return Camera(name, int(match[2] or PROFILE) * (1 if match[1] == "right" else -1))


def film(performance: Performance, camera: Camera, random: np.random.Generator) -> Iterator[Pixels]:
    """Yield RGBA frames. What is rigid is drawn again only when the head has turned."""
    talker, frames = performance.talker, len(performance.controls)
    angles = PROFILE * performance.turn if camera.name == "turning" else np.full(frames, camera.degrees)
    noise = np.rint(random.normal(0, SENSOR_NOISE, 2 * SIZE * SIZE)).astype(np.int16).repeat(4)
    canvas = (OVERSAMPLING * SIZE,) * 2
    for frame, degrees in enumerate(angles):
        controls = performance.controls[frame]
        if frame == 0 or degrees != angles[frame - 1]:
            projection, light = _projection(performance, degrees), _light(performance, degrees)
            backdrop = np.tile(np.array([*WALL, 255], np.uint8), (*canvas, 1))
            distance = np.full(canvas, -np.inf, np.float32)
            draw(talker.rigid, controls, projection, light, backdrop, distance)
        image, depth = backdrop.copy(), distance.copy()
        draw(talker.moving, controls, projection, light, image, depth)
        if camera.name == "covered" and performance.hand[frame] > 0:
            lowered = projection.copy()
            lowered[1, 3] += (1 - performance.hand[frame]) * canvas[0] / 2
            draw(talker.hand, 0 * controls, lowered, light, image, depth)
        sway = _sway(performance.sway[frame], degrees)
        picture = cv2.warpAffine(image, sway, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
        grain = noise[4 * random.integers(SIZE * SIZE) :][: picture.size].reshape(picture.shape)
        yield np.asarray(cv2.add(picture, grain, dtype=cv2.CV_8U))


def _projection(performance: Performance, degrees: float) -> Floats:
    """An orthographic camera: (3, 4), from the head's millimetres to column, row and nearness."""
    yaw, pitch = performance.posture
    turn = Rotation.from_euler("xy", [pitch, yaw + degrees], degrees=True).as_matrix()
    linear = np.diag([1, -1, 1]) @ turn * performance.talker.stretch * OVERSAMPLING * SIZE / FIELD
    return np.column_stack([linear, OVERSAMPLING * SIZE / 2 - linear @ AIM])


def _light(performance: Performance, degrees: float) -> Floats:
    """Each camera has its own lamp, above it and toward the face."""
    around, up = np.radians(performance.lamp + np.array([-0.75 * degrees, 22]))
    return np.asarray(
        performance.exposure * np.array([np.sin(around) * np.cos(up), np.sin(up), np.cos(around) * np.cos(up)])
    )


def _sway(sway: Floats, degrees: float) -> Floats:
    """The (2, 3) map from canvas to picture: the head's small movements, as far as they lie in its plane."""
    x, y, z, roll, nod = sway
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    pivot = np.array([0.5, 0.75]) * SIZE  # the top of the neck
    matrix = cv2.getRotationMatrix2D(tuple(OVERSAMPLING * pivot), roll * cos + nod * sin, 1 / OVERSAMPLING)
    matrix[:, 2] += np.array([x * cos + z * sin, -y - nod * cos]) * SIZE / FIELD - (OVERSAMPLING - 1) * pivot
    return np.asarray(matrix)
