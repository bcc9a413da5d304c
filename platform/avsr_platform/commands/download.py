"""avsr download: fetch an open corpus."""

import argparse
import logging
import shlex
from pathlib import Path

from avsr.corpus.download import RECORDS, ZENODO, download
from avsr.errors import AvsrError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", choices=RECORDS)
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", help="default: the corpus's name")
    parser.add_argument("--speakers", metavar="1,2,...", default="", help="of grid (default: all)")
    parser.add_argument("--server", metavar="URL", default=ZENODO, help="a mirror of Zenodo's records API")


def run(options: argparse.Namespace) -> None:
    if options.speakers and options.corpus != "grid":
        raise AvsrError(f"{options.corpus} does not come by speaker; --speakers is for grid")
    folder = options.folder or Path(options.corpus)
    only = [f"s{speaker.removeprefix('s')}.zip" for speaker in options.speakers.replace(",", " ").split()]
    download(RECORDS[options.corpus], folder, server=options.server, only=only)
    logger.info("The corpus is under CC BY 4.0: credit its authors. Next:")
    print(shlex.join(["avsr", "import", options.corpus, str(folder), "-o", str(folder / "corpus.csv")]))
