"""Pictures of the synthetic talkers, and annotations for them."""

import csv
import tempfile
from functools import cache
from pathlib import Path

from avsr.corpus.synthetic.generator import write_clip
from avsr.media import open_media
from avsr.tracking.detectors.annotations import POINTS


@cache
def portrait(camera, talker=0, seed=0):
    """A BGR frame of a silent talker. Do not change it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mp4")
        write_clip(path, [], camera=camera, talker=talker, seed=seed)
        return first_frame(path)


def first_frame(path, skip=0):
    with open_media(str(path)) as media:
        return next(frame.colour() for index, frame in enumerate(media.frames()) if index == skip)


def points_of(face):
    return {name: complex(*point) for name, point in face.points.items()}


def write_annotations(path, rows):
    """Each row is a file, a view and a dictionary of complex points."""
    names = dict.fromkeys(POINTS["frontal"] + POINTS["right"])
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["file", "view", *(f"{name}_{axis}" for name in names for axis in "xy")])
        writer.writeheader()
        for picture, view, points in rows:
            row = {"file": picture, "view": view}
            for name, point in points.items():
                row |= {f"{name}_x": point.real, f"{name}_y": point.imag}
            writer.writerow(row)
    return str(path)
