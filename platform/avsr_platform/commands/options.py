"""The options that `sweep` and `train` share."""

import argparse
import os
from typing import Any


def add_method_arguments(parser: argparse.ArgumentParser, recipe: str) -> None:
    parser.add_argument("--grammar", metavar="G", help="loop, grid or a file (default: the manifest's own, else loop)")
    parser.add_argument("--recipe", help=f"paper, the papers' method, or best (default: {recipe})")
    parser.add_argument("--features", help="of the pictures: dct, shape or dct+shape (default: dct)")
    parser.add_argument("--detector", metavar="NAME", help="viola-jones, yunet or a trained localiser's file")
    parser.add_argument(
        "--lexicon", metavar="FILE", type=os.path.abspath, help="pronunciations, beside the built-in ones"
    )


def method_settings(options: argparse.Namespace, *further: str) -> dict[str, Any]:
    """The options that were given and that are keys of an experiment file."""
    given = {name: getattr(options, name) for name in ("recipe", "features", "detector", "lexicon", *further)}
    return {name: value for name, value in given.items() if value is not None}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)
