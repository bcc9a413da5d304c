"""Annotated frames made ready for training. Points are complex numbers, NaN where they were not marked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Array, Pixels
from avsr.tracking.detectors.annotations import POINTS, YARDSTICK, Annotation, read_pictures
from avsr.tracking.detectors.base import mirror
from avsr.tracking.detectors.patches import Patch

ROTATIONS = np.radians([-10, -5, 0, 5, 10])
FACE_WIDTH = 2.4  # of the face's window, in yardsticks: eye to eye, or nose to chin
FACE_CENTRE = {"frontal": 0.6j, "right": -0.35 - 0.35j}  # from the middle of the yardstick
FACE_SIDE = 96  # pixels; larger faces are shrunk to this, which bounds the memory that a frame takes


@dataclass(frozen=True)
class Example:
    view: str
    """`frontal` or `right`."""
    picture: Pixels
    points: Array
    """(points,) in the order of `POINTS[view]`."""

    def mirrored(self) -> "Example":
        """The mirror image, in which a frontal face's left and right points change places."""
        names = POINTS[self.view]
        twins = [name.replace("left", "right") if "left" in name else name.replace("right", "left") for name in names]
        points = self.picture.shape[1] - 1 - self.points.conj()
        return Example(self.view, mirror(self.picture), points[[names.index(twin) for twin in twins]])

    def window(self) -> tuple[complex, float]:
        """The centre and side of the upright square that holds the face."""
        first, second = (complex(self.points[POINTS[self.view].index(name)]) for name in YARDSTICK[self.view])
        length = abs(first - second)
        return (first + second) / 2 + length * FACE_CENTRE[self.view], length * FACE_WIDTH


def load_examples(annotations: Sequence[Annotation]) -> list[Example]:
    """Frontal faces with their mirror images, and profiles all turned to face right."""
    examples = []
    for annotation, image in read_pictures(annotations):
        view = annotation.kind
        step = max(1.0, annotation.yardstick * FACE_WIDTH / FACE_SIDE)
        patch = Patch(0, step, (round(image.shape[1] / step), round(image.shape[0] / step)))
        points = np.array([annotation.points.get(name, np.nan) for name in POINTS[view]], complex)
        example = Example(view, patch.grey(image), patch.from_picture(points))
        if annotation.view != "left":
            examples.append(example)
        if annotation.view != "right":
            examples.append(example.mirrored())
    return examples


def mean_shape(examples: Sequence[Example]) -> Array:
    """(points,) in a face window of side 1 centred on 0; NaN for a point that was never marked."""
    shapes = np.array([(example.points - example.window()[0]) / example.window()[1] for example in examples])
    return np.asarray(np.ma.masked_invalid(shapes).mean(axis=0).filled(np.nan))


def fit_shape(shape: Array, points: Array) -> tuple[complex, complex]:
    """The centre and axis for which `centre + axis * shape` is nearest to the marked points."""
    marked = np.isfinite(points)
    shape, points = shape[marked], points[marked]
    centred = shape - shape.mean()
    axis = complex(np.vdot(centred, points) / np.vdot(centred, centred))
    return complex(points.mean() - axis * shape.mean()), axis


def draw_window(random: np.random.Generator, shape: Array, example: Example, error: float) -> tuple[complex, complex]:
    """A face's window in one of the paper's rotations, off in place and size by about `error` of its side."""
    centre, axis = fit_shape(shape, example.points)
    across, down, larger = random.normal(0, error, 3)
    return centre + abs(axis) * complex(across, down), abs(axis) * np.exp(1.5 * larger + 1j * random.choice(ROTATIONS))
