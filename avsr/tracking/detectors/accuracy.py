"""Tables 1 and 2 of the multi-view paper: how often a detector finds each facial point."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from avsr.tracking.detectors.annotations import POINTS, Annotation, read_pictures
from avsr.tracking.detectors.choice import load_detector

TOLERANCE = 0.1  # of the inter-eye distance (frontal) or of nose to chin (profile)


@dataclass(frozen=True)
class Accuracy:
    """One table. Shares are in percent, and a frame with no face counts against every point marked in it."""

    detector: str
    frames: int
    faces: float
    points: dict[str, float | None]
    """None for a point that the detector never reported."""


def measure_accuracy(annotations: Sequence[Annotation], detector: str | None) -> dict[str, Accuracy]:
    """The tables `frontal` and `profile`, for the first face that a detector, or each view's default, reports."""
    tables = {}
    for title, kind in (("frontal", "frontal"), ("profile", "right")):
        if chosen := [annotation for annotation in annotations if annotation.kind == kind]:
            tables[title] = _table(chosen, detector)
    return tables


def _table(annotations: Sequence[Annotation], name: str | None) -> Accuracy:
    detector = load_detector(name, annotations[0].view)
    errors = defaultdict(list)
    found = 0
    for annotation, image in read_pictures(annotations):
        faces = detector.detect(image, annotation.view)
        found += bool(faces)
        points = faces[0].points if faces else {}
        for point, truth in annotation.points.items():
            errors[point].append(abs(complex(*points.get(point, (math.inf, 0))) - truth) / annotation.yardstick)
    shares = {
        point: 100 * sum(error < TOLERANCE for error in errors[point]) / len(errors[point])
        if min(errors[point]) < math.inf
        else None
        for point in POINTS[annotations[0].kind]
        if point in errors
    }
    return Accuracy(detector.name, len(annotations), 100 * found / len(annotations), shares)
