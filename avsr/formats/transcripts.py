"""Files of transcripts: trn, CTM, MLF, Kaldi's text, and the lines that `avsr transcribe` prints."""

import csv
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import TypeAlias

from avsr.corpus.words import SILENCES, fold
from avsr.errors import AvsrError
from avsr.formats import mlf

Transcripts: TypeAlias = dict[str, tuple[str, ...]]
_Lines: TypeAlias = list[tuple[int, str]]
_Entry: TypeAlias = tuple[int, str, Sequence[str]]
"""A line number, an id, and pieces of its text."""

_TRN = re.compile(r"(.*)\(\s*([^()]*[^()\s])\s*\)")
_CTM = re.compile(r"(\S+)\s+(\S+)\s+(\d+(?:\.\d*)?)\s+\d*\.\d+\s+(\S+)(\s+\S+)?")
_SAMPLE_LINES = 100


def parse_transcripts(text: str, name: str) -> Transcripts:
    """The words of each id, in lower case and without silence labels. The format is told from the content."""
    transcripts: Transcripts = {}
    for line, identifier, pieces in _entries(text, name):
        if identifier in transcripts:
            raise AvsrError(f'{name} line {line}: id "{identifier}" comes twice; each utterance needs its own id')
        words = fold(" ".join(pieces))
        if "/" in words and "{" in words:  # alternatives typed without spaces, such as {a/b}
            words = re.sub(r"[{}]|/(?=[^{}]*\})", r" \g<0> ", words)
        transcripts[identifier] = tuple(filterfalse(SILENCES.__contains__, map(sys.intern, words.split())))
    return transcripts


def trn_line(identifier: str, words: Iterable[str]) -> str:
    return " ".join([*words, f"({token(identifier)})"])


def ctm_line(identifier: str, word: str, start: float, end: float) -> str:
    """One word with its times in seconds, on channel 1."""
    return f"{token(identifier)} 1 {start:.2f} {end - start:.2f} {word}"


def token(identifier: str) -> str:
    """An id without the spaces and brackets that would end it in Kaldi's and NIST's files."""
    return re.sub(r"[\s()]", "_", identifier)


def _entries(text: str, name: str) -> Iterable[_Entry]:
    if text.lstrip()[: len(mlf.HEADER)].upper() == mlf.HEADER:
        return mlf.parse_mlf(text, name)
    stripped = enumerate((line.strip(" ") for line in text.split("\n")), 1)
    lines = [(number, line) for number, line in stripped if line.strip() and not line.startswith((";;", "# "))]
    sample = [line.strip() for _, line in lines[:_SAMPLE_LINES]]
    for pattern, read, shape in ((_TRN, _trn, "words (id)"), (_CTM, _ctm, "id channel start duration word")):
        if 2 * sum(bool(pattern.fullmatch(line)) for line in sample) > len(sample):
            return read(_matches(pattern, lines, name, shape))
    return _id_first(lines, sample, name)


def _matches(pattern: re.Pattern[str], lines: _Lines, name: str, shape: str) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in lines:
        match = pattern.fullmatch(line.strip())
        if not match:
            raise AvsrError(f'{name} line {number}: expected "{shape}", like the other lines')
        yield number, match


def _trn(matches: Iterable[tuple[int, re.Match[str]]]) -> Iterable[_Entry]:
    return ((number, match[2], [match[1]]) for number, match in matches)


def _ctm(matches: Iterable[tuple[int, re.Match[str]]]) -> Iterable[_Entry]:
    timed = defaultdict(list)
    for number, match in matches:
        timed[match[1]].append((float(match[3]), number, match[4]))
    return ((words[0][1], identifier, [word for *_, word in sorted(words)]) for identifier, words in timed.items())


def _id_first(lines: _Lines, sample: Sequence[str], name: str) -> Iterator[_Entry]:
    """An id, then words after a space, a spreadsheet's separator, or a tab, which lets the id hold spaces."""
    separator = next((mark for mark in ";," if all(re.match(rf"\S*{mark}", line) for line in sample)), "")
    for number, line in lines:
        mark = "\t" if "\t" in line else separator
        try:
            cells = next(csv.reader([line], delimiter=mark)) if mark and '"' in line else line.split(mark or None)
        except csv.Error as error:
            raise AvsrError(f"{name} line {number}: {error}") from None
        identifier, *pieces = [cell for cell in map(str.strip, cells) if cell] or [""]
        if len(pieces) > 1 and " " in pieces[0]:
            raise AvsrError(f"{name} line {number}: more than two columns; add a header that names id and text")
        if identifier:
            yield number, identifier, pieces
