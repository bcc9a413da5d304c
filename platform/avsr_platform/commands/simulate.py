"""`avsr simulate`: add a simulated side view to a frontal corpus."""

import argparse

from avsr.corpus.simulate import simulate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", metavar="MANIFEST", help="a corpus with frontal video")
    parser.add_argument("folder", metavar="DIR", help="where the new corpus.csv and the simulated clips go")
    parser.add_argument("--detector", metavar="NAME", help="the face detector, as for `avsr track`")


def run(options: argparse.Namespace) -> None:
    print(simulate(options.manifest, options.folder, detector=options.detector))
