"""One fold of an extracted corpus, as training sees it. It holds where the recordings are, never the recordings."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from avsr.arrays import Array
from avsr.blocks import Blocks, LocalBlocks
from avsr.channels import Take
from avsr.corpus.grammar import Grammar
from avsr.corpus.lexicon import Lexicon
from avsr.errors import AvsrError
from avsr.features.dct import MIRROR_SIGNS, ROI_SIZE
from avsr.media import read_audio
from avsr.recording import Recording, Source
from avsr.training.settings import VERSION
from avsr_platform.contents import fetch
from avsr_platform.experiments.protocols import Fold
from avsr_platform.shards import Clip, load_recordings
from avsr_platform.store import Store, digest

BLOCK_SECONDS = 900
"""Of speech. A training pass over a block then takes some twenty times as long as sending it a model."""
LONGEST_TRAINING_SECONDS = 120
"""A flat start keeps every state of a transcript alive, so its memory grows with the square of the length."""


class Entry(NamedTuple):
    id: str
    speaker: str
    words: tuple[str, ...]
    """Only of training utterances."""
    clips: dict[str, Clip]


@dataclass(frozen=True)
class StoredDataset:
    store: Store
    splits: Mapping[str, Sequence[Entry]]
    sources: Mapping[str, Source]
    mirrors: Collection[str]
    grammar: Grammar
    lexicon: Lexicon
    noises: Mapping[str, Mapping[str, str]]
    """For each of the user's noises, its files and their hashes."""
    spread: Callable[[list[Any]], Blocks[Any]] = LocalBlocks

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.grammar.words).union(*(entry.words for entry in self.splits["train"]))))

    @cached_property
    def _rates(self) -> dict[str, float]:
        found: dict[str, list[float]] = defaultdict(list)
        for entry in self.splits["train"]:
            for stream, clip in entry.clips.items():
                found[stream] += [round(clip.rate, 2)] if clip.rate else []
        return {stream: statistics.median_low(rates) for stream, rates in found.items() if rates}

    @cached_property
    def training_key(self) -> str:
        """A hash of all that training depends on."""
        pronunciations = [self.lexicon.get(word) for word in self.vocabulary]
        return digest(VERSION, repr(self.sources), self.vocabulary, pronunciations, self._contents("train"))

    @cached_property
    def testing_key(self) -> str:
        noises = {name: sorted(files.values()) for name, files in self.noises.items()}
        grammar = self.grammar.arcs, sorted(self.grammar.finals)
        return digest(self.training_key, grammar, noises, self._contents("heldout"), self._contents("test"))

    def ids(self, split: str) -> Sequence[str]:
        return [entry.id for entry in self.splits[split]]

    def rate(self, stream: str) -> float:
        if stream not in self._rates:
            raise AvsrError(f'no training utterance has a usable "{stream}" recording of more than one frame')
        return self._rates[stream]

    def widths(self, stream: str) -> set[int]:
        return {entry.clips[stream].width for entry in self.splits["train"] if stream in entry.clips}

    def takes(self, split: str, streams: Collection[str], extras: Collection[str] = ()) -> Blocks[list[Take]]:
        entries = [
            entry._replace(clips={stream: clip for stream, clip in entry.clips.items() if stream in streams})
            for entry in self.splits[split]
        ]
        return self.spread([entries[cut] for cut in self.cuts(split)]).map(
            partial(_load, self.store, self.mirrors, extras)
        )

    def cuts(self, split: str) -> list[slice]:
        """Which of the split's entries each block has."""
        entries = self.splits[split]
        seconds = np.cumsum([max((clip.seconds for clip in entry.clips.values()), default=0) for entry in entries])
        count = max(1, math.ceil(seconds[-1] / BLOCK_SECONDS))
        cuts = sorted({0, *np.searchsorted(seconds, np.arange(1, count) * seconds[-1] / count).tolist(), len(entries)})
        return [slice(start, end) for start, end in pairwise(cuts)]

    def noise_recordings(self, name: str) -> list[Array]:
        sounds = []
        for file, content in self.noises[name].items():
            with fetch(file, content) as local:
                sounds.append(read_audio(local))
        return sounds

    def _contents(self, split: str) -> list[Any]:
        return [
            (*entry[:3], {stream: clip.key for stream, clip in entry.clips.items()}) for entry in self.splits[split]
        ]


def make_entries(
    fold: Fold, clips: Mapping[tuple[str, str], Clip], columns: Mapping[str, str]
) -> dict[str, list[Entry]]:
    """`columns` gives the manifest's column for each stream."""
    splits: dict[str, list[Entry]] = {split: [] for split in fold}
    for split, rows in fold.items():
        for row in rows:
            own = {stream: clips[row.id, column] for stream, column in columns.items() if (row.id, column) in clips}
            if (
                split == "train"
                and (seconds := max((c.seconds for c in own.values()), default=0)) > LONGEST_TRAINING_SECONDS
            ):
                raise AvsrError(
                    f'line {row.line}: "{row.id}" lasts {seconds:.0f} s, and a training utterance may last '
                    f"{LONGEST_TRAINING_SECONDS} s; cut it into shorter ones"
                )
            splits[split].append(Entry(row.id, row.speaker, row.words if split == "train" else (), own))
    return splits


def _load(store: Store, mirrors: Collection[str], extras: Collection[str], entries: list[Entry]) -> list[Take]:
    loaded = iter(load_recordings(store, [clip for entry in entries for clip in entry.clips.values()], extras=extras))
    takes = []
    for entry in entries:
        recordings = {stream: _mirrored(next(loaded)) if stream in mirrors else next(loaded) for stream in entry.clips}
        takes.append(Take(recordings, entry.id, entry.speaker, entry.words))
    return takes


def _mirrored(recording: Recording) -> Recording:
    rois, contours = recording.rois, recording.contours
    return replace(
        recording,
        features=recording.features * MIRROR_SIGNS,
        rois=None if rois is None else rois[:, :, ::-1],
        contours=None if contours is None else contours * (-1, 1) + (ROI_SIZE - 1, 0),
    )
