"""The point localiser: stages of boosted trees, which read Haar features round each point and move the points.

The paper scans for each point alone. Here a tree that looks at one point moves the others too, so that a point with
no clear mark of its own, such as the chin, is placed by its neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from avsr.arrays import Array, Ints, Pixels
from avsr.tracking.detectors.localiser.boosting import grow_tree, leaf_means
from avsr.tracking.detectors.localiser.examples import Example, draw_window, fit_shape
from avsr.tracking.detectors.localiser.haar import codes, deviation, draw_features
from avsr.tracking.detectors.patches import Patch

FACE_PIXELS = 76  # which makes the eyes 32 pixels apart, as in the paper
PATCH = 116
REACHES = (20, 20, 16, 14, 12, 10, 8, 8)  # how far from its point a feature may lie, in each stage
DEPTH = 5

TREES_PER_POINT = 25  # in each stage
FEATURES_PER_POINT, TRIES = 200, 16
STARTS_PER_FACE, MAX_STARTS = 30, 30_000
START_ERROR = 0.08  # a little more than the face localiser's
LEARNING_RATE = 0.1
OUTLIER = 2.0  # pixels; a larger error counts for less, since it is often the annotation's


@dataclass(frozen=True)
class PointFinder:
    shape: Array
    """(points,) complex: the mean places in a face window of side 1."""
    anchors: Ints
    """(stages, trees * DEPTH): the point that each feature lies round."""
    features: Ints
    """(stages, trees * DEPTH, 8)."""
    thresholds: Ints
    """(stages, trees * DEPTH)."""
    leaves: Array
    """(stages, trees, 2 ** DEPTH, points) complex steps, in patch pixels."""

    def locate(self, image: Pixels, centre: complex, axis: complex) -> Array:
        """(points,) complex, starting from the mean shape in a face's window."""
        points: Array = centre + axis * self.shape
        stages = zip(self.anchors, self.features, self.thresholds, self.leaves, strict=True)
        for anchors, features, thresholds, leaves in stages:
            step, values = _look(image, self.shape, points, anchors, features)
            reached = (values > thresholds).reshape(-1, DEPTH) @ 2 ** np.arange(DEPTH)[::-1]
            points = points + step * leaves[np.arange(len(leaves)), reached].sum(axis=0)
        return points


def _look(image: Pixels, shape: Array, points: Array, anchors: Ints, features: Ints) -> tuple[complex, Array]:
    """Set the face upright by its present points, and read features round them. Also returns the patch's step."""
    centre, axis = fit_shape(shape, points)
    patch = Patch.around(centre + axis * shape.mean(), axis / FACE_PIXELS, (PATCH, PATCH))
    sums, squares = cv2.integral2(patch.grey(image))
    places = patch.from_picture(points) + (1 + 1j)
    x, y = np.clip(np.array([places.real, places.imag]).astype(np.int64), max(REACHES), PATCH - max(REACHES))
    contrast = deviation(sums, squares, PATCH // 2, PATCH // 2, FACE_PIXELS // 3)
    return patch.step, codes(sums, x[anchors], y[anchors], features, contrast)


def train_point_finder(faces: Sequence[Example], shape: Array, random: np.random.Generator) -> PointFinder:
    """Learn the way from wrongly placed windows to the marked points. Points that are NaN in `shape` are left out."""
    samples = [faces[index % len(faces)] for index in range(min(STARTS_PER_FACE * len(faces), MAX_STARTS))]
    windows = [draw_window(random, shape, face, START_ERROR) for face in samples]
    truth = np.array([face.points[np.isfinite(shape)] for face in samples])
    shape = shape[np.isfinite(shape)]
    points = np.array([centre + axis * shape for centre, axis in windows])
    anchors = np.arange(len(shape)).repeat(FEATURES_PER_POINT)
    stages = []
    for reach in tqdm(REACHES, desc=f"{faces[0].view} points", unit="stage", disable=None):
        pool = draw_features(random, len(anchors), reach)
        steps, table = np.empty((len(samples), 1), complex), np.empty((len(samples), len(pool)), np.uint8)
        for index, face in enumerate(samples):
            steps[index], table[index] = _look(face.picture, shape, points[index], anchors, pool)
        questions, thresholds, leaves, moves = _boost(np.ascontiguousarray(table.T), (truth - points) / steps, random)
        points += steps * moves
        stages.append((anchors[questions], pool[questions], thresholds, leaves))
    return PointFinder(shape, *map(np.array, zip(*stages, strict=True)))


def _boost(table: Array, errors: Array, random: np.random.Generator) -> tuple[Ints, Ints, Array, Array]:
    """One stage's questions, thresholds and leaves, and how they move each sample's points."""
    marked = np.isfinite(errors)
    remaining = np.nan_to_num(errors)
    trees = []
    for _ in range(TREES_PER_POINT):
        weights = marked * OUTLIER / np.maximum(np.abs(remaining), OUTLIER)
        for point in range(errors.shape[1]):
            candidates = point * FEATURES_PER_POINT + random.integers(FEATURES_PER_POINT, size=(DEPTH, TRIES))
            asked, limits, reached = grow_tree(table, candidates, remaining[:, point].copy(), weights[:, point].copy())
            values = LEARNING_RATE * leaf_means(reached, DEPTH, remaining, weights)
            remaining -= values[reached]
            trees.append((asked, limits, values))
    questions, thresholds, leaves = map(np.array, zip(*trees, strict=True))
    return questions.ravel(), thresholds.ravel(), leaves.astype(np.complex64), np.nan_to_num(errors) - remaining
