"""`avsr generate`: write the built-in synthetic corpus."""

import argparse

from avsr.corpus.synthetic.generator import CAMERAS, TALKERS, UTTERANCES, generate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="where corpus.csv and the clips go")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other talkers and words (default: 0)")
    parser.add_argument("--talkers", type=int, default=TALKERS, help="default: %(default)s")
    parser.add_argument("--utterances", type=int, default=UTTERANCES, help="of all talkers (default: %(default)s)")
    parser.add_argument(
        "--cameras",
        default=",".join(CAMERAS),
        help="any of frontal, right, left, turning, covered, and angles such as right45 (default: %(default)s)",
    )


def run(options: argparse.Namespace) -> None:
    cameras = [name.strip().lower() for name in options.cameras.split(",")]
    print(
        generate(
            options.folder, seed=options.seed, talkers=options.talkers, utterances=options.utterances, cameras=cameras
        )
    )
