"""The `avsr` command. Each subcommand is a module of `commands`, imported only when it is called."""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence

from avsr.errors import AvsrError

COMMANDS = {
    "sweep": "run an experiment: search, score, log to MLflow and write a report",
    "train": "train one recogniser",
    "transcribe": "recognise the words in recordings",
    "track": "follow the mouth in videos or pictures",
    "score": "count word errors",
    "compare": "test whether two runs of a sweep differ",
    "check": "list every problem in a corpus",
    "download": "fetch an open corpus",
    "import": "write a manifest for a public corpus",
    "export": "write features, labels or a model for HTK or Kaldi",
    "generate": "write the built-in synthetic corpus",
    "simulate": "add a simulated side view to a frontal corpus",
    "localiser": "train or test a face and facial-point detector",
    "ui": "open MLflow's UI on a sweep's runs",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="avsr", description="Lipreading and audio-visual speech experiments.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if arguments and arguments[0] == name:
            module = importlib.import_module(f"avsr_platform.commands.{name.replace('import', 'import_')}")
            module.add_arguments(subparser)
    options = parser.parse_args(arguments)
    for package in ("avsr", "avsr_platform"):
        logger = logging.getLogger(package)
        logger.handlers = [logging.StreamHandler()]
        logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    from botocore.exceptions import BotoCoreError

    try:
        return int(module.run(options) or 0)
    except (AvsrError, OSError, BotoCoreError) as error:
        print(f"avsr {options.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"avsr {options.command}: interrupted", file=sys.stderr)
        return 130
