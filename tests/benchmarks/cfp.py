"""Measure the detectors on people 1-250 of CFP (Celebrities in Frontal-Profile). Run on demand:

    python -m tests.benchmarks.cfp CFP_FOLDER [tables | mouths]

CFP may not be passed on, so the localiser that this trains is deleted at the end.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from avsr.errors import ClipError
from avsr.tracking.tracker import track_mouth
from avsr_platform.cli import main
from tests.support.faces import write_annotations

DEVELOPMENT, UNSEEN = range(1, 126), range(126, 251)
EAR, CHIN, NOSE, CORNER, TOP, BOTTOM = 0, 8, 21, 25, 26, 28
EYE, LIPS, MOUTH = slice(12, 18), slice(26, 30), slice(25, 30)
MIDLINE = [8, 18, 19, 20, 21, 22, 26, 27, 28, 29]


def pictures(folder, people, pose):
    """Each picture's path, view and 30 points, as complex numbers."""
    for person in people:
        for path in sorted(folder.glob(f"Data/Images/**/{person:03}/{pose}/*.jpg")):
            marks = np.loadtxt(folder / f"Data/Fiducials/{person:03}/{pose}/{path.stem}.txt", delimiter=",") @ [1, 1j]
            side = "right" if marks[NOSE].real > marks[EAR].real else "left"
            yield path, "frontal" if pose == "frontal" else side, marks


def named_points(view, marks):
    points = {"nose": marks[NOSE], "chin": marks[CHIN], "mouth_top": marks[TOP], "mouth_bottom": marks[BOTTOM]}
    points["mouth_centre"] = marks[LIPS].mean()
    eye = marks[EYE].mean()
    if view != "frontal":
        return points | {"eye": eye, "mouth_corner": marks[CORNER]}
    # CFP marks half of a frontal face. The other eye, needed for the face's size, is this one's reflection.
    middle = marks[MIDLINE].mean()
    twice_the_angle = np.angle(np.sum((marks[MIDLINE] - middle) ** 2))
    reflection = middle + np.exp(1j * twice_the_angle) * np.conj(eye - middle)
    return points | {"eye_left": eye, "eye_right": reflection, "mouth_left": marks[CORNER]}


def annotated(folder, people):
    for pose in ("frontal", "profile"):
        for path, view, marks in pictures(folder, people, pose):
            yield path, view, named_points(view, marks)


def tables(folder):
    """Tables 1 and 2 on people whom no detector was trained or developed on."""
    with tempfile.TemporaryDirectory() as scratch:
        train, test, localiser = (Path(scratch, name) for name in ("train.csv", "test.csv", "trained.npz"))
        write_annotations(train, annotated(folder, DEVELOPMENT))
        write_annotations(test, annotated(folder, UNSEEN))
        commands = [["train", str(train), "-o", str(localiser)]]
        commands += [["test", str(test), "--detector", name] for name in ("viola-jones", "yunet", str(localiser))]
        for command in commands:
            start = time.process_time()
            main(["localiser", *command])
            print(f"{command[0]}: {time.process_time() - start:.0f} CPU seconds\n", flush=True)


def mouths(folder):
    """How often the tracker puts the mouth centre of a still profile within a quarter of nose to chin."""
    for asked in ("given", "auto"):
        near = {people: [] for people in (DEVELOPMENT, UNSEEN)}
        for people, results in near.items():
            for path, view, marks in pictures(folder, people, "profile"):
                try:
                    track = track_mouth(path, view=view if asked == "given" else "auto")
                except ClipError:
                    results.append((False, False, False))
                    continue
                errors = np.abs(complex(*track.centres[0]) - np.array([marks[MOUTH].mean(), marks[LIPS].mean()]))
                results.append((*(errors < abs(marks[NOSE] - marks[CHIN]) / 4), track.view == view))
        for title, results in (("126-250", near[UNSEEN]), ("1-250", near[DEVELOPMENT] + near[UNSEEN])):
            mouth, lips, side = 100 * np.mean(results, axis=0)
            print(
                f"view {asked}, people {title}, {len(results)} profiles: {mouth:.1f}% near the mean of lips and "
                f"corner, {lips:.1f}% near the mean of the lips, {side:.1f}% found in the correct view"
            )


if __name__ == "__main__":
    parts = {"tables": tables, "mouths": mouths}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the folder that holds Data/Images and Data/Fiducials")
    parser.add_argument("part", nargs="?", choices=parts, help="default: both")
    options = parser.parse_args()
    if not (options.folder / "Data/Fiducials").is_dir():
        parser.error(f"{options.folder} has no Data/Fiducials")
    cv2.setNumThreads(1)
    for name in [options.part] if options.part else parts:
        parts[name](options.folder.resolve())
