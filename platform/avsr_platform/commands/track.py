"""`avsr track`: follow the mouth in videos or pictures."""

import argparse
import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from avsr.errors import AvsrError, ClipError
from avsr.tracking.sheet import draw_sheet, draw_strip
from avsr.tracking.tracker import VIEWS, MouthTrack, track_mouth

MAX_SHEET_FILES = 500  # viewers refuse pictures more than 65,535 pixels high

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="videos or still pictures")
    parser.add_argument(
        "--view",
        choices=VIEWS,
        default="auto",
        help="`right` sees the right cheek; `mouth` is video already cropped (default: auto, found frame by frame)",
    )
    parser.add_argument("--detector", metavar="NAME", help="viola-jones, yunet or a trained file (default: by view)")
    parser.add_argument("--json", action="store_true", help="print a JSON line per file, with every frame's centre")
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="draw a strip of mouth pictures per file")
    parser.add_argument("--contours", action="store_true", help="trace the lips, for the sheet and the JSON")


def run(options: argparse.Namespace) -> int:
    if options.sheet:
        _check_sheet(options.sheet, options.files)
    strips, failures = [], 0
    for file in tqdm(options.files, unit="file", disable=None, delay=1, leave=False):
        try:
            track = track_mouth(file, view=options.view, detector=options.detector, contours=options.contours)
        except ClipError as error:
            logger.error("avsr track: %s", error)
            failures += 1
            continue
        tqdm.write(json.dumps(_record(file, track)) if options.json else f"{file}\t{_summary(track)}")
        if options.sheet:
            strips.append((f"{file}   {_summary(track)}", draw_strip(track.rois, track.confidence, track.contours)))
    if strips:
        options.sheet.parent.mkdir(parents=True, exist_ok=True)
        options.sheet.write_bytes(draw_sheet(strips))
    return 1 if failures else 0


def _check_sheet(sheet: Path, files: list[str]) -> None:
    if sheet.suffix.lower() != ".png" or sheet.resolve() in {Path(file).resolve() for file in files}:
        raise AvsrError(f'--sheet "{sheet}" must name a .png file to write, and not one of the files to track')
    if len(files) > MAX_SHEET_FILES:
        raise AvsrError(f"a sheet holds at most {MAX_SHEET_FILES} files, not {len(files)}; draw several sheets")


def _summary(track: MouthTrack) -> str:
    seen = f"mouth in {np.count_nonzero(track.confidence)} of {len(track.times)} frames"
    parts = (track.view, track.detector, seen, f"confidence {track.confidence.mean():.2f}", track.origin)
    return ", ".join(filter(None, parts))


def _record(file: str, track: MouthTrack) -> dict[str, Any]:
    record = {
        "file": file,
        "view": track.view,
        "frames": len(track.times),
        "detector": track.detector,
        "origin": track.origin,
        "times": track.times.round(4).tolist(),
        "centres": [None if np.isnan(x) else [round(x, 2), round(y, 2)] for x, y in track.centres.tolist()],
        "confidence": track.confidence.astype(float).round(2).tolist(),
        "yaw": track.yaw.astype(float).round().tolist(),
    }
    if track.contours is not None:
        outlines = track.contours.astype(float).round(2).tolist()
        record["contours"] = [points if sure else None for points, sure in zip(outlines, track.confidence, strict=True)]
    return record
