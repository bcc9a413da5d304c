"""avsr check: list every problem in a corpus."""

import argparse

from avsr.corpus.check import quick_problems
from avsr.corpus.grammar import load_grammar
from avsr.corpus.manifest import parse_manifest
from avsr.corpus.media_check import media_problems
from avsr.files import read_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", metavar="MANIFEST")
    parser.add_argument("--grammar", metavar="G", help="loop, grid or a file (default: MANIFEST's .grammar, else loop)")
    parser.add_argument("--quick", action="store_true", help="do not decode the media")


def run(options: argparse.Namespace) -> int:
    corpus, problems = parse_manifest(read_text(options.manifest), options.manifest)
    problems += quick_problems(corpus, load_grammar(options.grammar, corpus))
    if not options.quick:
        problems += media_problems(corpus)
    problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line)
    for problem in problems:
        print(f"{'error' if problem.fatal else 'warning'}: {problem}")
    errors = sum(problem.fatal for problem in problems)
    print(f"{corpus.describe()}\nerrors {errors}, warnings {len(problems) - errors}")
    return 1 if problems else 0
