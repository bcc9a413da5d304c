"""Kaldi's data folders. Their entries are only ever taken as file names: no command in them is run."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import kaldiio

from avsr.arrays import Floats
from avsr.corpus.manifest import UNKNOWN_SPEAKER, Utterance
from avsr.corpus.words import spoken_words
from avsr.errors import AvsrError
from avsr.files import absolute, read_text
from avsr.formats.features import KALDI_RATE, archive_cell, file_of

logger = logging.getLogger(__name__)


def read_data_folder(folder: Path, *, split: str) -> list[Utterance]:
    """The utterances of `text`, with `utt2spk`, and the streams `audio` (`wav.scp`) and `features` (`feats.scp`)."""
    sounds, matrices = _table(folder / "wav.scp"), _table(folder / "feats.scp")
    if any(_is_command(entry) or entry.endswith("]") for entry in matrices.values()):
        raise AvsrError(f"{folder / 'feats.scp'} has commands or ranges; write a plain archive with copy-feats")
    if (folder / "segments").exists() or any(map(_is_command, sounds.values())):
        advice = "names commands, which are never run, or is cut by a segments file; write one WAV file per utterance"
        if not matrices:
            raise AvsrError(f"{folder / 'wav.scp'} {advice}")
        logger.warning("Only the features are imported: %s %s", folder / "wav.scp", advice)
        sounds = {}
    if not sounds and not matrices:
        raise AvsrError(f'"{folder}" has neither wav.scp nor feats.scp, so there are no recordings to import')
    rate = _rate(folder / "frame_shift")
    streams = {
        "audio": _resolve(sounds, folder),
        "features": {key: archive_cell(entry, rate) for key, entry in _resolve(matrices, folder).items()},
    }
    speakers = _table(folder / "utt2spk")
    rows = []
    for key, text in _table(folder / "text").items():
        media = {name: cells[key] for name, cells in streams.items() if key in cells}
        rows.append(Utterance(key, speakers.get(key, UNKNOWN_SPEAKER), split, spoken_words(text), media))
    return rows


def write_data_folder(folder: Path, items: Iterable[tuple[Utterance, Floats]], rate: float) -> int:
    """Write `feats.ark` and its tables from items sorted by id, with no spaces in names. Returns how many."""
    folder.mkdir(parents=True, exist_ok=True)
    archive = Path(absolute(folder / "feats.ark"))
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    by_speaker = defaultdict(list)
    with archive.open("wb") as file:
        for row, features in items:
            file.write(f"{row.id} ".encode())
            tables["feats.scp"][row.id] = f"{archive}:{file.tell()}"
            kaldiio.save_mat(file, features)
            tables["text"][row.id] = " ".join(row.words)
            tables["utt2spk"][row.id] = row.speaker
            by_speaker[row.speaker].append(row.id)
    tables["spk2utt"] = {speaker: " ".join(ids) for speaker, ids in sorted(by_speaker.items())}
    for name, table in tables.items():
        (folder / name).write_text("".join(f"{key} {value}\n" for key, value in table.items()), encoding="utf-8")
    (folder / "frame_shift").write_text(f"{1 / rate:.9g}\n", encoding="utf-8")
    return sum(map(len, by_speaker.values()))


def _is_command(entry: str) -> bool:
    return entry.startswith("|") or entry.endswith("|")


def _table(path: Path) -> dict[str, str]:
    """The first word of each line to the rest of it. A table that is not there is empty."""
    table: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n") if path.exists() else [], 1):
        if line.strip():
            key, *rest = line.strip().split(maxsplit=1)
            if key in table:
                raise AvsrError(f'{path} line {number}: "{key}" comes twice; Kaldi\'s fix_data_dir.sh mends that')
            table[key] = "".join(rest)
    return table


def _rate(path: Path) -> float:
    shift = read_text(path).strip() if path.exists() else str(1 / KALDI_RATE)
    if not re.fullmatch(r"0?\.0*[1-9]\d*", shift):
        raise AvsrError(f'{path} holds "{shift[:20]}"; it should be the seconds between frames, such as 0.01')
    return 1 / float(shift)


def _resolve(entries: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Kaldi's relative paths start where the recipe is run: here, the nearest folder above in which they exist."""
    here = Path(absolute(folder))
    sample = file_of(next(iter(entries.values()), ""))
    root = next((parent for parent in (here, *here.parents) if (parent / sample).exists()), Path.cwd())
    return {key: absolute(entry, str(root)) for key, entry in entries.items() if entry}
