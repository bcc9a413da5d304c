"""A Kaldi data folder, or a folder of them named like splits (`train`, `dev`, `test`)."""

import logging
from pathlib import Path

from avsr.corpus.importers.common import Imported, nothing_found, split_seen, split_unseen
from avsr.corpus.splits import SPLIT_NAMES
from avsr.formats.kaldi import read_data_folder

logger = logging.getLogger(__name__)


def import_kaldi(folder: Path, *, split: str = "seen") -> Imported:
    """`split` applies to a single data folder; several keep the splits that their names give."""
    if (folder / "text").is_file():
        rows = read_data_folder(folder, split="")
        rows = split_seen(rows) if split == "seen" else split_unseen(rows)
    else:
        folders = sorted(text.parent for text in folder.glob("*/text"))
        named = [child for child in folders if child.name.lower() in SPLIT_NAMES]
        if not named:
            raise nothing_found(folder, "text, or train/text beside test/text")
        if others := [child.name for child in folders if child not in named]:
            logger.warning("Left out the folders %s, which are not named train, dev or test", ", ".join(others))
        rows = [row for child in named for row in read_data_folder(child, split=SPLIT_NAMES[child.name.lower()])]
    return Imported(rows, {"audio": "audio", "features": "features"})
