"""The face localiser: a Viola-Jones cascade, trained by Gentle AdaBoost, that may reject after every tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from avsr.arrays import Array, Floats, Ints, Pixels
from avsr.jit import kernel
from avsr.tracking.detectors.localiser.boosting import grow_tree, leaf_means
from avsr.tracking.detectors.localiser.examples import Example, draw_window
from avsr.tracking.detectors.localiser.haar import code, codes, deviation, draw_features
from avsr.tracking.detectors.patches import Patch, whole_picture

REACH = 10  # half the side of the window, in pixels
DEPTH = 3
SIDES = 16 * 1.18 ** np.arange(17)  # the picture is searched at these sizes: from a face that overfills it, down
MARGIN = 6  # pixels by which a window may hang over the edge

ROUNDS = (8, 16, 40, 96, 160)  # trees added after each search for false alarms
FEATURES, TRIES = 2000, 50  # in all, and for each question
POSITIVES_PER_FACE, MAX_POSITIVES = 30, 15_000
NEGATIVES = 5000  # new ones per round
SEARCHES_PER_PICTURE, MAX_SEARCHED = 4, 1500  # per round
LEARNING_RATE = 0.5
SLACK = 1.5  # how far below nearly all training faces a window may score, since new faces score lower


@dataclass(frozen=True)
class Cascade:
    features: Ints
    """(trees * DEPTH, 8)."""
    thresholds: Ints
    """(trees * DEPTH,)."""
    leaves: Floats
    """(trees, 2 ** DEPTH)."""
    floors: Floats
    """(trees,): a window whose running score falls below is rejected."""
    usual_side: Floats
    """(): the size of search in which three quarters of the training faces fill the window, or more."""

    def scan(self, image: Pixels, side: float) -> tuple[Patch, Pixels, Floats]:
        """The picture shrunk to `side`, and the score of the window round each pixel's corner; -inf if rejected."""
        patch = whole_picture(image, side, MARGIN / side)
        pixels = patch.grey(image)
        return patch, pixels, _scan(*cv2.integral2(pixels), self.features, self.thresholds, self.leaves, self.floors)


@kernel
def _scan(sums: Array, squares: Array, features: Ints, thresholds: Ints, leaves: Floats, floors: Floats) -> Floats:
    scores = np.full(sums.shape, -np.inf)
    for y in range(REACH, sums.shape[0] - REACH):
        for x in range(REACH, sums.shape[1] - REACH):
            contrast, score = deviation(sums, squares, x, y, REACH), 0.0
            for tree in range(len(leaves)):
                leaf = 0
                for question in range(tree * DEPTH, (tree + 1) * DEPTH):
                    leaf = 2 * leaf + (code(sums, x, y, features, question, contrast) > thresholds[question])
                score += leaves[tree, leaf]
                if score < floors[tree]:
                    score = -np.inf
                    break
            scores[y, x] = score
    return scores


def train_cascade(
    faces: Sequence[Example], others: Sequence[Example], shape: Array, random: np.random.Generator
) -> Cascade:
    """Learn to tell `faces` from everything else in their frames, and from all of the frames of `others`."""
    pool = draw_features(random, FEATURES, REACH)
    positives = min(POSITIVES_PER_FACE * len(faces), MAX_POSITIVES)
    table = _code_table([_positive(faces[index % len(faces)], shape, random) for index in range(positives)], pool)
    questions, thresholds = np.zeros((2, 0), np.int64)
    leaves, floors = np.zeros((0, 2**DEPTH)), np.zeros(0)
    scores = np.zeros(positives)
    usual_side = np.array(np.percentile([2 * REACH * face.picture.size**0.5 / face.window()[1] for face in faces], 75))
    for trees in tqdm(ROUNDS, desc=f"{faces[0].view} face", unit="round", disable=None):
        alarms = list(
            _false_alarms(Cascade(pool[questions], thresholds, leaves, floors, usual_side), faces, others, random)
        )
        table = np.hstack([table, _code_table([window for window, _ in alarms], pool)])
        scores = np.append(scores, [score for _, score in alarms])
        labels = np.where(np.arange(len(scores)) < positives, 1.0, -1.0)
        for _ in range(trees):
            weights = np.exp(-labels * scores)
            weights /= weights.mean()
            candidates = random.integers(FEATURES, size=(DEPTH, TRIES))
            asked, limits, reached = grow_tree(table, candidates, labels.astype(complex), weights)
            values = LEARNING_RATE * leaf_means(reached, DEPTH, labels[:, None], weights[:, None])[:, 0]
            scores += values[reached]
            questions, thresholds = np.append(questions, asked), np.append(thresholds, limits)
            leaves = np.vstack([leaves, values])
            slack = SLACK * min(1.0, len(leaves) / sum(ROUNDS[:3]))
            floors = np.append(floors, min(np.percentile(scores[:positives], 0.3), 0) - slack)
    return Cascade(pool[questions], thresholds, leaves, floors, usual_side)


def _positive(face: Example, shape: Array, random: np.random.Generator) -> Pixels:
    centre, axis = draw_window(random, shape, face, error=0.025)
    return Patch.around(centre, axis / (2 * REACH), (2 * REACH, 2 * REACH)).grey(face.picture)


def _false_alarms(
    cascade: Cascade, faces: Sequence[Example], others: Sequence[Example], random: np.random.Generator
) -> Iterator[tuple[Pixels, float]]:
    """Windows that are not a face and that the cascade has yet to reject, with their scores."""
    examples = [*faces, *others]
    count = 0
    for index in random.integers(len(examples), size=min(SEARCHES_PER_PICTURE * len(examples), MAX_SEARCHED)):
        centre, width = examples[index].window()
        # Fine searches cost the most and yield the most, so they are drawn less often.
        for side in random.choice(SIDES, 4, p=(1 / SIDES) / (1 / SIDES).sum()):
            patch, pixels, scores = cascade.scan(examples[index].picture, side)
            y, x = np.nonzero(np.isfinite(scores))
            if index < len(faces) and 1 / 1.6 < 2 * REACH * abs(patch.step) / width < 1.6:
                apart = np.abs(patch.to_picture(x + 1j * y) - centre) > width / 4
                y, x = y[apart], x[apart]
            for row, column in random.permutation(np.column_stack([y, x]))[:3]:
                count += 1
                yield pixels[row - REACH : row + REACH, column - REACH : column + REACH].copy(), scores[row, column]
        if count >= NEGATIVES:
            return


def _code_table(windows: Sequence[Pixels], features: Ints) -> Array:
    """(features, windows)."""
    table = np.empty((len(windows), len(features)), np.uint8)
    middle = np.full(len(features), REACH)
    for index, window in enumerate(windows):
        sums, squares = cv2.integral2(window)
        table[index] = codes(sums, middle, middle, features, deviation(sums, squares, REACH, REACH, REACH))
    return np.ascontiguousarray(table.T)
