"""Measure the product beside its peers, and write the ratios to build/bench.json. `make bench` runs this."""

import argparse
import json
import os
import shutil
import sys
import traceback
from importlib import import_module
from pathlib import Path

import avsr_platform  # noqa: F401  (silences every library before a benchmark imports it)
from avsr.blocks import CORES
from tests.benchmarks.corpus import BUILD

# Each module's rows, with the bar and the target of each.
MODULES = {
    "versus_kaldi": {"train_vs_kaldi": (4, 10), "decode_vs_kaldi": (5, 10)},
    "versus_hmmlearn": {"train_vs_hmmlearn": (20, 50)},
    "coupled": {"coupled_vs_two_stream": (3, 3)},
    "front_end": {"front_end_vs_viola_jones": (20, 35), "decode_share_of_front_end": (0.5, 0.75)},
    "sweep": {"two_cores_vs_one": (1.7, 1.9), "work_share_of_sweep": (0.8, 0.9), "cold_vs_repeated_sweep": (10, 20)},
}
ROWS = {name: bars for rows in MODULES.values() for name, bars in rows.items()}
LOWER_IS_BETTER = {"coupled_vs_two_stream"}
SYNTHETIC = "_synthetic"
"""Ends the name of a ratio that was measured on the built-in corpus."""
RATIOS = BUILD / "bench.json"
HOW_TO_GET_GRID = (
    "Set AVSR_TEST_DATA to a folder with grid/corpus.csv, a manifest of GRID's speaker 1 "
    "(docs/corpus.md shows how to download and import it)"
)


def find_data():
    folder = os.environ.get("AVSR_TEST_DATA")
    return Path(folder).resolve() if folder and Path(folder, "grid", "corpus.csv").exists() else None


def obstacle(module, data):
    """Why a module cannot run here, if it cannot."""
    if module == "versus_kaldi" and not shutil.which("gmm-decode-faster"):
        return "Kaldi is not on the PATH. Get it with `micromamba create -n kaldi -c conda-forge 'kaldi=*=cpu*'`"
    if module == "front_end" and not data:
        return f"it needs real faces. {HOW_TO_GET_GRID}"
    if module == "sweep" and (CORES < 2 or not hasattr(os, "sched_setaffinity")):
        return "it needs Linux and two cores"
    return None


def verdict(name, ratio):
    if name not in ROWS:
        return ""
    bar, target = ROWS[name]
    sign, bound = (-1, "at most") if name in LOWER_IS_BETTER else (1, "at least")
    outcome = "target met" if sign * ratio >= sign * target else "met" if sign * ratio >= sign * bar else "MISSED"
    return f"{f'{bound} {bar}':<14}{f'target {target}':<13}{outcome}"


def record(ratios):
    """Ratios from earlier runs stay."""
    earlier = json.loads(RATIOS.read_text()) if RATIOS.exists() else {}
    BUILD.mkdir(exist_ok=True)
    RATIOS.write_text(json.dumps(earlier | ratios, indent=2, sort_keys=True) + "\n")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"a ratio, or {', '.join(MODULES)} (default: all)")
    names = set(parser.parse_args().names or MODULES)
    if unknown := names.difference(MODULES, ROWS):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}; there are {', '.join([*MODULES, *ROWS])}")
    sys.stdout.reconfigure(line_buffering=True)
    data = find_data()
    if not data:
        print(f"Using the built-in synthetic corpus, for which the bars were not set. {HOW_TO_GET_GRID}.")
    ratios, skipped, failed = {}, [], []
    for module in (module for module, rows in MODULES.items() if names & {module, *rows}):
        if reason := obstacle(module, data):
            skipped.append(f"Skipped {', '.join(MODULES[module])}: {reason}.")
            continue
        print(module)
        try:
            measured = import_module(f"tests.benchmarks.{module}").measure(data)
        except AssertionError:
            traceback.print_exc()
            failed.append(module)
            continue
        ratios |= {name + SYNTHETIC * (not data): round(float(ratio), 3) for name, ratio in measured.items()}
        record(ratios)
    lines = [f"{name:<36}{ratio:7.2f}  {verdict(name, ratio)}".rstrip() for name, ratio in ratios.items()]
    print("", *lines, *skipped, sep="\n")
    if failed:
        sys.exit(f"No ratio was recorded for {', '.join(failed)}: a check failed, as shown above.")


if __name__ == "__main__":
    main()
