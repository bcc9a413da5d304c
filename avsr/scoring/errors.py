"""Word errors: counts, alignments and confusions."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from avsr.arrays import Ints
from avsr.scoring.alignment import NO_WORD, Sentences, find_steps

Pair: TypeAlias = tuple[str | None, str | None]
"""(reference word, hypothesis word); the first is None in an insertion and the second in a deletion."""
Alignment: TypeAlias = list[Pair]


@dataclass(frozen=True)
class WordErrors:
    counts: Ints
    """(utterances, 4): reference words, substitutions, deletions and insertions."""

    @property
    def utterance_words(self) -> Ints:
        return self.counts[:, 0]

    @property
    def utterance_errors(self) -> Ints:
        return np.asarray(self.counts[:, 1:].sum(axis=1))

    @property
    def words(self) -> int:
        return int(self.utterance_words.sum())

    @property
    def substitutions(self) -> int:
        return int(self.counts[:, 1].sum())

    @property
    def deletions(self) -> int:
        return int(self.counts[:, 2].sum())

    @property
    def insertions(self) -> int:
        return int(self.counts[:, 3].sum())

    @property
    def errors(self) -> int:
        return int(self.utterance_errors.sum())

    @property
    def wer(self) -> float:
        """In percent; NaN where there are no reference words."""
        return 100 * self.errors / self.words if self.words else math.nan


def count_errors(references: Sentences, hypotheses: Sentences) -> WordErrors:
    """Count errors as sclite does. Words are compared exactly; a reference may hold `{ a / b / @ }` alternatives."""
    steps = find_steps(references, hypotheses)
    said, heard = steps.said != NO_WORD, steps.heard != NO_WORD
    kinds = (said, said & heard & (steps.said != steps.heard), ~heard, ~said)
    return WordErrors(np.column_stack([np.bincount(steps.utterance[k], minlength=len(references)) for k in kinds]))


def align(references: Sentences, hypotheses: Sentences) -> list[Alignment]:
    """The word pairs behind `count_errors`, for each utterance."""
    steps = find_steps(references, hypotheses)
    words = [*steps.vocabulary, None]  # NO_WORD indexes the last
    alignments: list[Alignment] = [[] for _ in references]
    for index, said, heard in zip(steps.utterance.tolist(), steps.said.tolist(), steps.heard.tolist(), strict=True):
        alignments[index].append((words[said], words[heard]))
    return alignments


def confusions(alignments: Iterable[Alignment]) -> Counter[Pair]:
    """How often each substitution, deletion and insertion occurs."""
    return Counter(pair for alignment in alignments for pair in alignment if pair[0] != pair[1])
