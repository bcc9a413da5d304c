"""A face cascade and a point regressor for each view: training them, and using them as a detector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Array, Pixels
from avsr.errors import AvsrError
from avsr.tracking.detectors.annotations import POINTS, TRACKED, Annotation
from avsr.tracking.detectors.base import Detector, Face
from avsr.tracking.detectors.localiser.cascade import REACH, SIDES, Cascade, train_cascade
from avsr.tracking.detectors.localiser.examples import FACE_SIDE, Example, load_examples, mean_shape
from avsr.tracking.detectors.localiser.points import PointFinder, train_point_finder
from avsr.tracking.detectors.patches import Patch, as_points, square

MIN_FRAMES = 10  # with each point that the tracker needs
ACCEPTED, CERTAIN = -1.0, 3.0  # cascade scores that make a face, and that end the search
SMALL_FACE_COST = 3.5  # per e-fold below the training faces' size: a finer search raises more false alarms
MAX_FACES = 4
STARTS = np.array([0, 0.03 + 0.03j, 0.03 - 0.03j, -0.03 + 0.03j, -0.03 - 0.03j])  # points are the median of these runs


@dataclass(frozen=True)
class ViewModel:
    names: tuple[str, ...]
    """Of the regressor's points."""
    cascade: Cascade
    regressor: PointFinder


class Localiser(Detector):
    colour = False

    def __init__(self, models: Mapping[str, ViewModel], name: str, key: str) -> None:
        self._models, self.name, self.key = models, name, key
        self.views = (*models, "left") if "right" in models else tuple(models)

    def _detect(self, image: Pixels, view: str) -> list[Face]:
        model = self._models[view]
        faces = []
        for score, centre, width in _search(model.cascade, image):
            # Shrunk once, as the training frames were.
            patch = Patch.around(centre, width / FACE_SIDE, (2 * FACE_SIDE, 2 * FACE_SIDE))
            grey, middle = patch.grey(image), patch.from_picture(centre)
            runs = np.array([model.regressor.locate(grey, middle + FACE_SIDE * start, FACE_SIDE) for start in STARTS])
            points = patch.to_picture(np.median(runs.real, axis=0) + 1j * np.median(runs.imag, axis=0))
            named = as_points(dict(zip(model.names, points, strict=True)))
            faces.append(Face(square(centre, width), named, float(1 / (1 + np.exp(-score / CERTAIN)))))
        return faces


def _search(cascade: Cascade, image: Pixels) -> list[tuple[float, complex, float]]:
    """Each face's score, centre and width, the best first. Large faces are sought first."""
    hits = []
    last_side = np.inf
    for side in SIDES:
        if side > last_side:
            break
        patch, _, level = cascade.scan(image, side)
        level -= SMALL_FACE_COST * max(0.0, np.log(side / cascade.usual_side))
        for y, x in np.argwhere(level > ACCEPTED):
            hits.append((level[y, x], patch.to_picture(complex(x - 0.5, y - 0.5)), 2 * REACH * abs(patch.step)))
        if level.max() >= CERTAIN:
            last_side = min(last_side, 2 * side)  # far enough to see a second face of half the size
    left: Array = np.array(hits, [("score", float), ("centre", complex), ("width", float)])
    faces: list[tuple[float, complex, float]] = []
    while len(left) and len(faces) < MAX_FACES:
        score, centre, width = left[np.argmax(left["score"])]
        distances = np.abs(left["centre"] - centre) / width
        same = left[(distances < 0.2) & (np.abs(np.log(left["width"] / width)) < 0.4)]
        weights = same["score"] - ACCEPTED
        faces.append((score, np.average(same["centre"], weights=weights), np.average(same["width"], weights=weights)))
        left = left[distances > 0.6]
    return faces


def train_localiser(annotations: Sequence[Annotation], *, seed: int = 0) -> dict[str, ViewModel]:
    """A model for `frontal` and one for `right`, where there are such frames. Left profiles are mirrored."""
    examples = load_examples(annotations)
    by_view = {view: faces for view in POINTS if (faces := [face for face in examples if face.view == view])}
    for view, faces in by_view.items():
        _check_marked(view, faces)
    random = np.random.default_rng(seed)
    models = {}
    for view, faces in by_view.items():
        # The other views are negative examples, so that the cascades can tell which view a picture shows.
        others = [example for example in examples if example.view != view]
        others += [profile.mirrored() for profile in by_view.get("right", [])]
        shape = mean_shape(faces)
        names = tuple(name for name, place in zip(POINTS[view], shape, strict=True) if np.isfinite(place))
        cascade = train_cascade(faces, others, shape, random)
        models[view] = ViewModel(names, cascade, train_point_finder(faces, shape, random))
    return models


def _check_marked(view: str, faces: Sequence[Example]) -> None:
    counts = np.isfinite([face.points for face in faces]).sum(axis=0) // (2 if view == "frontal" else 1)
    for name, count in zip(POINTS[view], counts, strict=True):
        if name in TRACKED[view] and count < MIN_FRAMES:
            kind = "frontal" if view == "frontal" else "profile"
            raise AvsrError(
                f"{name} is marked in {count} {kind} frames; training needs at least {MIN_FRAMES}, and does best "
                "with hundreds"
            )
