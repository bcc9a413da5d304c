"""`avsr compare`: test whether two runs of a sweep differ."""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs=2, metavar="RUN", help="an MLflow run id, or its first characters")
    parser.add_argument("--out", metavar="DIR", default="out", help="the sweep's folder (default: out)")
    parser.add_argument("--second-out", metavar="DIR", help="the second run's folder, if it is from another sweep")
    parser.add_argument("--json", action="store_true")


def run(options: argparse.Namespace) -> None:
    from dataclasses import asdict

    from avsr_platform.comparison import compare_runs

    found = compare_runs(*options.runs, out=options.out, second_out=options.second_out)
    print(json.dumps(asdict(found) | {"significant": found.significant}) if options.json else found)
