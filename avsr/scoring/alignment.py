"""Align hypotheses with references at sclite's costs.

Utterances of similar length are aligned together, a row of the cost table at a time, in NumPy: that is as quick as
a compiled kernel on large sets, and `avsr score` does not wait for a compiler to load.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from avsr.arrays import Ints
from avsr.errors import AvsrError

SUBSTITUTION_COST = 4
GAP_COST = 3
NO_WORD = -1

MAX_CELLS = 16_000**2
"""The cost table of one utterance takes four bytes a cell."""
_BATCH_CELLS = 2**20

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Steps:
    """Every step of every alignment. The steps of one utterance are adjacent and in spoken order."""

    utterance: Ints
    said: Ints
    """An index into `vocabulary`, or NO_WORD for an insertion."""
    heard: Ints
    """An index into `vocabulary`, or NO_WORD for a deletion."""
    vocabulary: list[str]


def find_steps(references: Sentences, hypotheses: Sentences) -> Steps:
    """Find the cheapest alignments. References may hold sclite's alternatives: `{ a / b c / @ }`, `@` for nothing."""
    if len(references) != len(hypotheses):
        raise AvsrError(f"there are {len(references)} references but {len(hypotheses)} hypotheses")
    codes: dict[str | None, int] = defaultdict(count().__next__, {None: NO_WORD})
    networks = {index: _network(words) for index, words in enumerate(references) if "{" in words}
    rows = [
        [row[0] for row in networks[index]] if index in networks else words for index, words in enumerate(references)
    ]
    found: list[Ints] = [np.empty((3, 0), np.int64)]
    for batch in _batches(rows, hypotheses):
        said, said_lengths = _pad([rows[index] for index in batch], codes)
        heard, heard_lengths = _pad([hypotheses[index] for index in batch], codes)
        parents = np.tile(np.arange(-1, said.shape[1] - 1), (2, len(batch), 1))
        for position, index in enumerate(batch):
            if index in networks:
                parents[:, position, 1 : len(rows[index]) + 1] = np.transpose([row[1:] for row in networks[index]])
        steps = _trace(_costs(said, heard, parents), said, heard, parents, said_lengths, heard_lengths)
        steps[0] = np.take(batch, steps[0])
        found.append(steps)
    utterance, said, heard = np.hstack(found)
    return Steps(utterance, said, heard, [word for word in codes if word is not None])


def _network(words: Sequence[str]) -> list[tuple[str | None, int, int]]:
    """Rows 1, 2, ... of the cost table as (word, parent, parent). A row with no word joins two alternatives."""
    rows: list[tuple[str | None, int, int]] = []
    last = 0
    groups: list[list[int]] = []  # for each open brace, the row before it and the last row of each alternative
    for word in words:
        if word == "{":
            groups.append([last])
        elif groups and word == "/":
            groups[-1].append(last)
            last = groups[-1][0]
        elif groups and word == "}":
            for end in groups.pop()[1:]:
                rows.append((None, end, last))
                last = len(rows)
        elif word != "@":
            rows.append((word, last, last))
            last = len(rows)
    if groups:
        raise AvsrError(f'a "{{" is never closed in the reference "{" ".join(words)}"')
    return rows or [(None, 0, 0)]


def _batches(references: Sequence[Sequence[object]], hypotheses: Sentences) -> Iterator[list[int]]:
    """Group the utterances so that padding at most doubles either side."""
    groups = defaultdict(list)
    for index, (said, heard) in enumerate(zip(map(len, references), map(len, hypotheses), strict=True)):
        if said * heard > MAX_CELLS:
            raise AvsrError(f"an utterance of {said:,} words is too long to align; cut it into parts below 16,000")
        groups[said.bit_length(), heard.bit_length()].append(index)
    for (said, heard), members in groups.items():
        size = max(1, _BATCH_CELLS >> (said + heard))
        for start in range(0, len(members), size):
            yield members[start : start + size]


def _pad(sentences: Sequence[Sequence[str | None]], codes: dict[str | None, int]) -> tuple[Ints, Ints]:
    """(sentences, 1 + longest) codes, with the first word in column 1; and the lengths."""
    lengths = np.fromiter(map(len, sentences), np.int64)
    table = np.full((len(sentences), lengths.max() + 1), NO_WORD, np.int32)
    words = np.fromiter(map(codes.__getitem__, chain.from_iterable(sentences)), np.int32)
    table[:, 1:][np.arange(lengths.max()) < lengths[:, None]] = words
    return table, lengths


def _costs(said: Ints, heard: Ints, parents: Ints) -> Ints:
    """(reference rows, utterances, hypothesis words + 1) costs of the best alignment up to each cell."""
    everyone = np.arange(len(said))
    insertions = GAP_COST * np.arange(heard.shape[1], dtype=np.int32)
    costs = np.empty((said.shape[1], *heard.shape), np.int32)
    costs[0] = insertions
    for row in range(1, len(costs)):
        above = costs[parents[0, :, row], everyone]
        best = above + GAP_COST
        mismatch = np.int32(SUBSTITUTION_COST) * (said[:, row, None] != heard[:, 1:])
        np.minimum(best[:, 1:], above[:, :-1] + mismatch, out=best[:, 1:])
        joins = np.flatnonzero(said[:, row] == NO_WORD)
        best[joins] = np.minimum(above[joins], costs[parents[1, joins, row], joins])
        # Any run of insertions at once: a running minimum, after taking out their cost.
        costs[row] = np.minimum.accumulate(best - insertions, axis=1) + insertions
    return costs


def _trace(costs: Ints, said: Ints, heard: Ints, parents: Ints, row: Ints, column: Ints) -> Ints:
    """Walk back from the last cells to (3, steps): utterance, said, heard.

    Ties go as in sclite: to a match or substitution, then an insertion, then a deletion.
    """
    who = np.arange(len(said))
    steps = [np.empty((3, 0), np.int64)]
    while (unfinished := (row > 0) | (column > 0)).any():
        who, row, column = who[unfinished], row[unfinished], column[unfinished]
        here, word, other = costs[row, who, column], said[who, row], heard[who, column]
        first, second = parents[:, who, row]
        joins = (row > 0) & (word == NO_WORD)
        can_go_left = ~joins & (column > 0)
        diagonal = costs[first, who, column - 1] + SUBSTITUTION_COST * (word != other)
        paired = can_go_left & (row > 0) & (here == diagonal)
        inserted = can_go_left & ~paired & (here == costs[row, who, column - 1] + GAP_COST)
        left = paired | inserted
        steps.append(np.stack([who, np.where(inserted, NO_WORD, word), np.where(left, other, NO_WORD)])[:, ~joins])
        row = np.where(inserted, row, np.where(here == costs[first, who, column], first, second))
        column = column - left
    backwards = np.hstack(steps[::-1])
    return backwards[:, np.argsort(backwards[0], kind="stable")]
