"""What the importers share: finding files, dealing out splits, and writing the result."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from avsr.corpus.grammar import sibling_grammar
from avsr.corpus.manifest import Corpus, Utterance, write_manifest
from avsr.corpus.splits import deal
from avsr.errors import AvsrError
from avsr.files import absolute

logger = logging.getLogger(__name__)

VIDEO = r"\.(?:mpg|mpeg|mov|mp4|avi|mkv)"


@dataclass(frozen=True)
class Imported:
    utterances: Sequence[Utterance]
    streams: dict[str, str]
    grammar: str = ""
    """The text of the manifest's sibling grammar, if the corpus has one."""

    def save(self, manifest: Path) -> Corpus:
        """Write the manifest, without streams that no utterance has, and its grammar."""
        if not self.utterances:
            raise AvsrError("every recording that was found had to be left out, so there is no manifest to write")
        present = {name for row in self.utterances for name in row.media}
        streams = {name: kind for name, kind in self.streams.items() if name in present}
        write_manifest(manifest, self.utterances, streams)
        if self.grammar:
            Path(sibling_grammar(manifest)).write_text(self.grammar, encoding="utf-8")
        return Corpus(str(manifest), tuple(self.utterances), streams)


def find(folder: Path, pattern: str) -> Iterator[re.Match[str]]:
    """Match the end of each file's absolute path, in sorted order and in any case. `match.string` is the path."""
    if not folder.is_dir():
        raise AvsrError(f'"{folder}" is not a folder; name the one that the corpus was unpacked into')
    ending = re.compile(f"{pattern}$", re.IGNORECASE)
    visited = set()
    for parent, folders, files in os.walk(absolute(folder), followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(files):
            if not name.startswith(".") and (match := ending.search(f"{parent}/{name}")):
                yield match


def nothing_found(folder: Path, example: str) -> AvsrError:
    advice = "unpack its zip files first" if any(folder.glob("*.zip")) else "name the corpus's own folder"
    return AvsrError(f'"{folder}" holds no file like {example}; {advice}')


def report_left_out(names: Collection[str], reason: str) -> None:
    if names:
        shown = sorted(names)[:5]
        logger.warning("Left out %d (%s): %s", len(names), reason, ", ".join(shown + ["..."] * (len(names) > 5)))


def split_seen(rows: Sequence[Utterance], key: Callable[[Utterance], str] = lambda row: row.id) -> list[Utterance]:
    """Give every speaker utterances in each split. Those with the same key stay together."""
    keys = defaultdict(set)
    for row in rows:
        keys[row.speaker].add(key(row))
    splits = {speaker: deal(names) for speaker, names in keys.items()}
    return [replace(row, split=splits[row.speaker][key(row)]) for row in rows]


def split_unseen(rows: Sequence[Utterance], test_speakers: Iterable[str] | None = None) -> list[Utterance]:
    """Keep each speaker in one split: the given ones in test, or else a seeded fifth; and a tenth held out."""
    speakers = {row.speaker for row in rows}
    if test_speakers is None:
        splits = deal(speakers)
    else:
        splits = deal(speakers.difference(test_speakers), test_share=0)
        splits |= dict.fromkeys(speakers - splits.keys(), "test")
    if len(set(splits.values())) < 3:
        logger.warning("The speakers found here do not fill all three splits; `--split seen` divides each speaker")
    return [replace(row, split=splits[row.speaker]) for row in rows]
