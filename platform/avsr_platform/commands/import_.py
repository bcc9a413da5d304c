"""avsr import: write a manifest for a public corpus."""

import argparse
from collections.abc import Callable
from pathlib import Path

from avsr.corpus.importers.common import Imported
from avsr.corpus.importers.grid import import_grid
from avsr.corpus.importers.kaldi import import_kaldi
from avsr.corpus.importers.lombard_grid import import_lombard_grid
from avsr.corpus.importers.ouluvs2 import PARTS, import_ouluvs2
from avsr.corpus.importers.tcd_timit import import_tcd_timit
from avsr.errors import AvsrError

IMPORTERS: dict[str, Callable[..., Imported]] = {
    "grid": import_grid,
    "lombard-grid": import_lombard_grid,
    "ouluvs2": import_ouluvs2,
    "tcd-timit": import_tcd_timit,
    "kaldi": import_kaldi,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", choices=IMPORTERS)
    parser.add_argument("folder", metavar="DIR", type=Path, help="where the corpus was unpacked")
    parser.add_argument(
        "-o", "--out", metavar="MANIFEST", type=Path, help="default: DIR/corpus.csv, if it is not there"
    )
    parser.add_argument(
        "--split",
        choices=("seen", "unseen"),
        help="whether the test speakers are also trained on (default: unseen for ouluvs2 and tcd-timit, else seen)",
    )
    parser.add_argument("--part", choices=PARTS, help="of ouluvs2 (default: digits)")


def run(options: argparse.Namespace) -> None:
    if options.part and options.corpus != "ouluvs2":
        raise AvsrError(f"{options.corpus} has no parts; --part is for ouluvs2")
    manifest = options.out or options.folder / "corpus.csv"
    if not options.out and manifest.exists():
        raise AvsrError(f'"{manifest}" exists; name it with -o to replace it, or name another file')
    chosen = {name: value for name in ("split", "part") if (value := getattr(options, name))}
    corpus = IMPORTERS[options.corpus](options.folder, **chosen).save(manifest)
    print(f"{manifest}: {corpus.describe()}")
