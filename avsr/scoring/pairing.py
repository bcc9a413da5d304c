"""Read a reference file and a hypothesis file, and pair their utterances."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from avsr.corpus.manifest import find_header, parse_manifest
from avsr.corpus.problems import refuse_fatal
from avsr.corpus.words import PUNCTUATION, fold
from avsr.errors import AvsrError
from avsr.files import Location, read_text
from avsr.formats.transcripts import Transcripts, parse_transcripts, token

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Paired:
    """Three lists in the order of the reference file."""

    ids: list[str]
    references: list[tuple[str, ...]]
    hypotheses: list[tuple[str, ...]]
    missing: int
    """How many of the hypotheses are empty because the file had none."""


@dataclass(frozen=True)
class _File:
    words: Transcripts
    media: dict[str, Iterable[str]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)


def pair_files(reference: Location, hypothesis: Location, *, only_present: bool = False) -> Paired:
    """Pair by id, or else by file name. A reference with no hypothesis gets an empty one, unless `only_present`.

    Of a manifest, only the splits that the hypotheses touch are taken.
    """
    said, heard = _read(str(reference)), _read(str(hypothesis))
    if not any(said.words.values()):
        raise AvsrError(f"{reference} has no words; each line needs an id and its transcript")
    found = _match(said, heard.words, reference, hypothesis)
    _warn_of_punctuation(said, heard)
    splits = {said.splits.get(identifier) for identifier in found or said.words}
    wanted = [identifier for identifier in said.words if said.splits.get(identifier) in splits]
    missing = [] if only_present else [identifier for identifier in wanted if identifier not in found]
    if missing:
        logger.warning(
            '%s lacks %d of %d utterances, such as "%s": they count as deletions unless you give --present',
            *(hypothesis, len(missing), len(wanted), missing[0]),
        )
    ids = [identifier for identifier in wanted if identifier in found or not only_present]
    return Paired(ids, [said.words[key] for key in ids], [found.get(key, ()) for key in ids], len(missing))


def _read(path: str) -> _File:
    text = read_text(path)
    if find_header(text) is None:
        return _File(parse_transcripts(text, path))
    corpus, problems = parse_manifest(text, path)
    refuse_fatal(problems)
    return _File(
        {row.id: row.words for row in corpus.utterances},
        {row.id: row.media.values() for row in corpus.utterances},
        {row.id: row.split for row in corpus.utterances if corpus.streams},
    )


def _warn_of_punctuation(*files: _File) -> None:
    vocabularies = (set().union(*file.words.values()) for file in files)
    first, second = ([word for word in words if word != word.strip(PUNCTUATION)] for words in vocabularies)
    if bool(first) != bool(second):
        logger.warning('Only one file has punctuation, as in "%s"; it counts as part of the word', min(first + second))


def _match(said: _File, heard: Transcripts, reference: Location, hypothesis: Location) -> Transcripts:
    """The hypotheses under the references' ids. Two names match if one, as a path, is the end of the other."""
    if heard.keys() <= said.words.keys():
        return heard
    whole, ends = defaultdict(set), defaultdict(set)
    for identifier in said.words:
        for name in (identifier, *said.media.get(identifier, ())):
            tails = _tails(name)
            whole[tails[0]].add(identifier)
            for tail in tails:
                ends[tail].add(identifier)
    found: Transcripts = {}
    for name, words in heard.items():
        tails = _tails(name)
        closest_first = (
            {name} if name in said.words else None,
            ends[tails[0]],
            *map(whole.get, tails),
        )
        candidates = next(filter(None, closest_first), None)
        if not candidates:
            raise AvsrError(
                f'{hypothesis}: "{name}" is not in {reference}, whose ids look like "{next(iter(said.words))}"; '
                "both files need the same id on each utterance"
            )
        if len(candidates) > 1 or min(candidates) in found:
            raise AvsrError(f'{hypothesis}: "{name}" does not pair with just one utterance of {reference}; use its id')
        found[min(candidates)] = words
    return found


def _tails(name: str) -> list[str]:
    """`a/b/c`, `b/c` and `c` for `../A/b/c.mp4`."""
    path = re.sub(r"\.[a-z][a-z0-9]{1,3}$", "", token(fold(name)))
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..", "*")]
    return ["/".join(parts[start:]) for start in range(len(parts))] or [name]
