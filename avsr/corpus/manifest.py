"""The manifest: a CSV table with a row for each utterance and a column for each stream."""

import csv
import logging
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from avsr.corpus.problems import Problem, refuse_fatal
from avsr.corpus.splits import SPLIT_NAMES, SPLITS, seeded_split
from avsr.corpus.table import DELIMITERS, as_text, read_rows
from avsr.corpus.words import fold, spoken_words
from avsr.errors import AvsrError
from avsr.files import Location, absolute, read_text

logger = logging.getLogger(__name__)

FIELDS = ("id", "speaker", "split", "text")
KINDS = ("audio", "frontal", "right", "left", "auto", "mouth", "features")
UNKNOWN_SPEAKER = "unknown"

_NAMED_KINDS = ("audio", "frontal", "right", "left", "mouth", "features")
_COLUMN_NAMES = {
    **{name: name for name in (*FIELDS, *_NAMED_KINDS)},
    **dict.fromkeys(("utt", "uttid", "utteranceid"), "id"),
    **dict.fromkeys(("spk", "speakerid", "talker"), "speaker"),
    **dict.fromkeys(("set", "subset", "partition"), "split"),
    **dict.fromkeys(("transcript", "transcription", "sentence", "words"), "text"),
}
_KINDS_BY_SUFFIX = {
    "features": re.compile(r"\.(htk|mfc|mfcc|fea|plp|fbk|fbank|ark)$|\.\w+:\d+(@[\d.]+)?$", re.IGNORECASE),
    "audio": re.compile(r"\.(wav|flac|mp3|ogg|opus|m4a|aac|aiff?|sph)$", re.IGNORECASE),
    "auto": re.compile(r"\.(mp4|m4v|mov|mpe?g|avi|mkv|webm|wmv|flv|ogv|m2?ts|ts|mxf|3gp)$", re.IGNORECASE),
}
_NO_FILE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})
_MAX_TITLE_LINES = 50


@dataclass(frozen=True)
class Utterance:
    id: str
    speaker: str
    split: str
    words: tuple[str, ...]
    media: dict[str, str]
    """Stream name to absolute path or URL. A stream whose cell is empty is absent."""
    line: int = 0
    """Where the row is in the manifest, for messages."""


@dataclass(frozen=True)
class Corpus:
    path: str
    """The manifest, as the user named it."""
    utterances: tuple[Utterance, ...]
    streams: dict[str, str]
    """Stream name to `Source.kind`, in column order."""

    def split(self, name: str) -> tuple[Utterance, ...]:
        return tuple(utterance for utterance in self.utterances if utterance.split == name)

    def describe_splits(self) -> str:
        return ", ".join(f"{len(self.split(name))} {name}" for name in SPLITS)

    def describe(self) -> str:
        speakers = len({utterance.speaker for utterance in self.utterances})
        words = len({word for utterance in self.utterances for word in utterance.words})
        return (
            f"utterances {len(self.utterances)} ({self.describe_splits()}), speakers {speakers}, "
            f"vocabulary {words}, streams {' '.join(self.streams) or 'none'}"
        )


def read_manifest(path: Location) -> Corpus:
    """Read a manifest, refusing rows that cannot be understood. No media file is opened."""
    corpus, problems = parse_manifest(read_text(path), os.fspath(path))
    refuse_fatal(problems)
    return corpus


def parse_manifest(text: str, path: str) -> tuple[Corpus, list[Problem]]:
    """Read as much of a manifest as can be understood, and list the faults of its rows."""
    headings, rows = _table(text, path)
    columns, streams = _columns(path, headings, [cells for _, cells in rows])
    folder = posixpath.dirname(absolute(path))
    utterances, problems = [], []
    first_lines: dict[str, int] = {}
    for line, cells in rows:
        row = {name: cells[index] if index < len(cells) else "" for name, index in columns.items()}
        try:
            surplus = cells[len(headings) :]
            if any(surplus) or (surplus and not all("." in row[name] for name in streams if _names_file(row[name]))):
                raise AvsrError("more cells than the header has; put quotes around text that holds the separator")
            utterance = _utterance(row, streams, folder, line)
        except AvsrError as error:
            problems.append(Problem(path, line, str(error)))
            continue
        first = first_lines.setdefault(utterance.id, line)
        if first != line:
            problems.append(Problem(path, line, f'id "{utterance.id}" is also on line {first}; give each row its own'))
        utterances.append(utterance)
    corpus = Corpus(path, tuple(utterances), streams)
    if streams and "split" not in columns:
        logger.info("%s has no split column, so a seeded draw on each id gave %s", path, corpus.describe_splits())
    return corpus, problems


def write_manifest(path: Location, utterances: Iterable[Utterance], streams: Mapping[str, str]) -> None:
    """Write a local manifest. Media under its folder get relative paths, so the folder can move."""
    folder = Path(absolute(path)).parent
    folder.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*FIELDS, *(name if name == kind else f"{name}:{kind}" for name, kind in streams.items())])
        for utterance in utterances:
            media = (utterance.media.get(name, "").removeprefix(f"{folder}/") for name in streams)
            cells = (utterance.id, utterance.speaker, utterance.split, " ".join(utterance.words), *media)
            writer.writerow(map(as_text, cells))


def find_header(text: str) -> tuple[int, str] | None:
    """The header's line number and separator: the first line that names two known columns."""
    for number, line in enumerate(text.split("\n", _MAX_TITLE_LINES)[:_MAX_TITLE_LINES], 1):
        for delimiter in DELIMITERS:
            names = {_COLUMN_NAMES.get(_letters(cell)) for cell in line.split(delimiter)} - {None}
            if len(names) >= 2 and names & {"id", "text"}:
                return number, delimiter
    return None


def _letters(name: str) -> str:
    """A heading or a split's name, without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def _table(text: str, path: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings, and the numbered rows below them without comments and repeats of the header."""
    header = find_header(text)
    if header is None:
        raise AvsrError(f"{path} has no header: a manifest starts with a line such as id,speaker,split,text,frontal")
    (_, headings), *rows = read_rows(path, text, *header)
    rows = [(line, cells) for line, cells in rows if cells != headings and not cells[0].startswith("# ")]
    if not rows:
        raise AvsrError(f"{path} has a header but no utterances")
    return headings, rows


def _columns(path: str, headings: Sequence[str], rows: Sequence[list[str]]) -> tuple[dict[str, int], dict[str, str]]:
    """The position of each field and stream, and the kind of each stream."""
    columns: dict[str, int] = {}
    streams: dict[str, str] = {}
    exact = {_letters(heading) for heading in headings}
    for index, heading in enumerate(headings):
        name, _, kind = (part.strip() for part in fold(heading).partition(":"))
        known = _COLUMN_NAMES.get(_letters(name), name)
        if known == _letters(name) or known not in exact:
            name = known
        cells = [row[index] for row in rows if index < len(row) and _names_file(row[index])]
        if name not in FIELDS:
            if not name or not cells:
                continue
            if kind and kind not in KINDS:
                raise AvsrError(f'{path}: column "{heading}" has an unknown kind; use one of {", ".join(KINDS)}')
            kind = kind or _kind_of(name, cells)
            if not kind:
                logger.info('%s: column "%s" names no media files and is ignored', path, heading)
                continue
            streams[name] = kind
        if columns.setdefault(name, index) != index:
            raise AvsrError(f'{path}: two columns mean "{name}"; rename or remove one')
    return columns, streams


def _names_file(cell: str) -> bool:
    return cell.lower() not in _NO_FILE


def _kind_of(name: str, cells: Sequence[str]) -> str:
    """The kind of a column whose heading gives none, or "" for a column of notes."""
    kinds = Counter(next((kind for kind, end in _KINDS_BY_SUFFIX.items() if end.search(cell)), "") for cell in cells)
    commonest = kinds.most_common(1)[0][0]
    return name if name in _NAMED_KINDS and commonest != "features" else commonest


def _utterance(row: Mapping[str, str], streams: Iterable[str], folder: str, line: int) -> Utterance:
    files = {name: row[name].replace("\\", "/") for name in streams if _names_file(row[name])}
    identifier = row["id"] if "id" in row else posixpath.splitext(next(iter(files.values()), ""))[0]
    if not identifier:
        raise AvsrError("the row has no id; give it one or remove the row")
    split = SPLIT_NAMES.get(_letters(row["split"])) if "split" in row else seeded_split(identifier)
    if split is None:
        raise AvsrError(f'split "{row["split"]}" of "{identifier}" is not train, heldout or test')
    media = {name: absolute(file, folder) for name, file in files.items()}
    speaker = row.get("speaker") or UNKNOWN_SPEAKER
    return Utterance(identifier, speaker, split, spoken_words(row.get("text", "")), media, line)
