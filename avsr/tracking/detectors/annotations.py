"""Annotated frames: a CSV table with a row for each frame, and columns NAME_x and NAME_y for each facial point."""

import math
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tqdm import tqdm

from avsr.arrays import Pixels
from avsr.corpus.table import DELIMITERS, read_rows
from avsr.errors import AvsrError, ClipError
from avsr.files import Location, absolute, read_text
from avsr.media import open_media
from avsr.tracking.detectors.base import VIEWS

# The rows of the paper's Tables 1 and 2. A left profile has the points of a right one.
POINTS = {
    "frontal": (
        *("eye_left", "eye_right", "nose", "mouth_left", "mouth_top", "mouth_right"),
        *("mouth_bottom", "mouth_centre", "chin"),
    ),
    "right": ("eye", "nose", "mouth_top", "mouth_centre", "mouth_bottom", "mouth_corner", "chin"),
}
# Those that every detector reports.
TRACKED = {
    "frontal": ("eye_left", "eye_right", "nose", "mouth_left", "mouth_right", "mouth_centre"),
    "right": ("eye", "nose", "mouth_corner", "mouth_centre"),
}
# The two whose distance is the face's size.
YARDSTICK = {"frontal": ("eye_left", "eye_right"), "right": ("nose", "chin")}
MIN_YARDSTICK = 8  # pixels
MAX_ROWS = 20_000
UNMARKED = {"", "nan", "na", "n/a"}


@dataclass(frozen=True)
class Annotation:
    where: str
    """The table and line, for messages."""
    file: str
    frame: int
    view: str
    points: dict[str, complex]
    """x + iy in the frame as a player shows it. Points that were not marked are absent."""

    @property
    def kind(self) -> str:
        """The key into `POINTS`."""
        return "frontal" if self.view == "frontal" else "right"

    @property
    def yardstick(self) -> float:
        first, second = YARDSTICK[self.kind]
        return abs(self.points[first] - self.points[second])


def read_annotations(path: Location) -> list[Annotation]:
    """Read the table. No picture is opened."""
    text, folder = read_text(path), posixpath.dirname(absolute(path))
    lines = enumerate(text.lower().split("\n"), 1)
    number, line = next(((number, line) for number, line in lines if "view" in line and "file" in line), (1, ""))
    rows = list(read_rows(os.fspath(path), text, number, max(DELIMITERS, key=line.count)))
    headings = [_heading(cell) for cell in rows[0][1]] if rows else []
    if not {"file", "view"} <= set(headings):
        raise AvsrError(f"{path} has no header: annotations start with a line such as file,view,nose_x,nose_y")
    known = {f"{name}_{axis}" for names in POINTS.values() for name in names for axis in "xy"}
    for heading in headings:
        if heading.endswith(("_x", "_y")) and heading not in known:
            names = ", ".join(dict.fromkeys(POINTS["frontal"] + POINTS["right"]))
            raise AvsrError(f'{path}: column "{heading}" names no facial point; the points are {names}')
        if heading and headings.count(heading) > 1:
            raise AvsrError(f'{path}: two columns mean "{heading}"; rename or remove one')
    if not 1 <= len(rows) - 1 <= MAX_ROWS:
        raise AvsrError(f"{path} has {len(rows) - 1} annotated frames; give from 1 to {MAX_ROWS}")
    annotations = []
    for number, cells in rows[1:]:
        where = f"{path} line {number}"
        if any(cells[len(headings) :]):
            raise AvsrError(f"{where}: more cells than the header has; put quotes around text that holds the separator")
        annotations.append(_annotation(defaultdict(str, zip(headings, cells, strict=False)), where, folder))
    return annotations


def read_pictures(annotations: Sequence[Annotation]) -> Iterator[tuple[Annotation, Pixels]]:
    """Each annotation with its BGR picture. A video is decoded once, however many of its frames are annotated."""
    by_file = defaultdict(list)
    for annotation in sorted(annotations, key=lambda annotation: annotation.frame):
        by_file[annotation.file].append(annotation)
    for file, waiting in tqdm(by_file.items(), desc="frames", unit="file", disable=None):
        try:
            with open_media(file) as media:
                for index, frame in enumerate(media.frames()):
                    while waiting and waiting[0].frame == index:
                        _check_inside(waiting[0], *frame.luma.shape)
                        yield waiting.pop(0), frame.colour()
                    if not waiting:
                        break
                else:
                    raise ClipError(f'"{file}" has no frame {waiting[0].frame} (the first is 0)')
        except ClipError as error:
            raise AvsrError(f"{waiting[0].where}: {error}") from error


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_").replace("center", "centre")


def _annotation(row: Mapping[str, str], where: str, folder: str) -> Annotation:
    view = row["view"].lower()
    if view not in VIEWS:
        raise AvsrError(f'{where}: view "{row["view"]}" is not one of {", ".join(VIEWS)}')
    if not row["file"]:
        raise AvsrError(f"{where}: the row names no file")
    frame = _number(row, "frame", where) if row["frame"] else 0.0
    if frame < 0 or not frame.is_integer():
        raise AvsrError(f'{where}: frame "{row["frame"]}" is not a whole number from 0')
    kind = "frontal" if view == "frontal" else "right"
    points = {
        name: complex(_number(row, f"{name}_x", where), _number(row, f"{name}_y", where))
        for name in POINTS[kind]
        if {row[f"{name}_x"].lower(), row[f"{name}_y"].lower()} - UNMARKED or name in YARDSTICK[kind]
    }
    annotation = Annotation(where, absolute(row["file"].replace("\\", "/"), folder), int(frame), view, points)
    if annotation.yardstick < MIN_YARDSTICK:
        raise AvsrError(f"{where}: {' and '.join(YARDSTICK[kind])} are under {MIN_YARDSTICK} pixels apart; use pixels")
    if view == "frontal" and points["eye_left"].real > points["eye_right"].real:
        raise AvsrError(f"{where}: eye_left is to the right of eye_right; left and right are the picture's")
    return annotation


def _number(row: Mapping[str, str], column: str, where: str) -> float:
    try:
        number = float(row[column].replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise AvsrError(f'{where}: {column} must be a number, not "{row[column]}"')
    return number


def _check_inside(annotation: Annotation, height: int, width: int) -> None:
    """A chin may be just out of the picture, but no more."""
    slack = annotation.yardstick / 2
    for name, point in annotation.points.items():
        if not (-slack <= point.real <= width + slack and -slack <= point.imag <= height + slack):
            raise ClipError(f"{name} is outside the picture, which is {width} by {height} pixels")
