"""avsr localiser: train a detector on annotated frames, or test any detector against them."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from avsr.errors import AvsrError
from avsr.tracking.detectors.accuracy import TOLERANCE, Accuracy, measure_accuracy
from avsr.tracking.detectors.annotations import read_annotations
from avsr.tracking.detectors.localiser.detector import train_localiser
from avsr.tracking.detectors.localiser.storage import check_destination, save_localiser

TITLES = {"frontal": ("Table 1", "the inter-eye distance"), "profile": ("Table 2", "nose to chin")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    train = actions.add_parser("train", help="train a detector for the views in the annotations")
    test = actions.add_parser("test", help="print how often a detector finds each annotated point")
    for action in (train, test):
        action.add_argument(
            "annotations",
            metavar="CSV",
            help="columns file, view, frame (for video), and NAME_x, NAME_y for each point",
        )
    train.add_argument("-o", "--out", required=True, metavar="FILE", help="the file to write; pass it to --detector")
    train.add_argument("--seed", type=int, default=0, help="for the random choices in training (default: 0)")
    test.add_argument("--detector", help="viola-jones, yunet or a trained file (default: each view's own)")
    test.add_argument("--json", action="store_true", help="print one JSON object")


def run(options: argparse.Namespace) -> None:
    annotations = read_annotations(options.annotations)
    if options.action == "train":
        if options.seed < 0:
            raise AvsrError(f"--seed is {options.seed}; give a whole number from 0")
        out = Path(options.out).expanduser()
        check_destination(out)
        save_localiser(out, train_localiser(annotations, seed=options.seed))
        print(options.out)
        return
    tables = measure_accuracy(annotations, options.detector)
    if options.json:
        print(json.dumps({view: asdict(table) for view, table in tables.items()}))
    else:
        print("\n\n".join(_text(view, table) for view, table in tables.items()))


def _text(view: str, table: Accuracy) -> str:
    title, yardstick = TITLES[view]
    shares = {"(a face found)": table.faces, **table.points}
    heading = f"{title}: {table.detector} on {table.frames} {view} frames, % within {TOLERANCE:.0%} of {yardstick}"
    rows = (f"  {name:<16}{'-' if share is None else f'{share:.1f}':>6}" for name, share in shares.items())
    return "\n".join([heading, *rows])
