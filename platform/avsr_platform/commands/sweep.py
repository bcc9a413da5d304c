"""`avsr sweep`: run an experiment."""

import argparse
import atexit
import gc
import logging

from avsr_platform.commands.options import add_method_arguments, method_settings, positive
from avsr_platform.experiments.file import BUILT_IN

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(BUILT_IN)
    parser.add_argument("experiment", nargs="?", default="search", help=f"a TOML file, or {names} (default: search)")
    parser.add_argument("--corpus", metavar="MANIFEST", help="default: the built-in synthetic corpus")
    parser.add_argument("--out", metavar="DIR", default="out", help="a folder or s3:// address (default: out)")
    parser.add_argument("--store", metavar="DIR", help="where shards and models are cached (default: OUT/store)")
    parser.add_argument("--protocol", help="manifest, speaker-dependent, held-out-speakers or k-fold")
    parser.add_argument("--method", help="how to search: grid or optuna")
    parser.add_argument("--cpus", type=positive, metavar="N", help="of this machine, in local mode (default: all)")
    add_method_arguments(parser, "paper, unless the experiment names one")


def run(options: argparse.Namespace) -> None:
    # Ray and MLflow bring many objects that live to the end, and among which it is slow to look for garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from avsr_platform.report.summary import summary
    from avsr_platform.store import Store
    from avsr_platform.sweep import sweep

    places = {name: getattr(options, name) for name in ("corpus", "out", "grammar", "store", "cpus")}
    print(summary(sweep(options.experiment, **places, **method_settings(options, "protocol", "method"))))
    logger.info("The report is %s", Store(options.out).url("report.html"))
