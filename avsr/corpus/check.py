"""Find the faults of a corpus. Nothing here repairs or drops anything."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from avsr.corpus.grammar import Grammar
from avsr.corpus.manifest import Corpus, Utterance
from avsr.corpus.problems import Problem
from avsr.corpus.splits import SPLITS
from avsr.files import exists, is_url, not_found
from avsr.formats.features import file_of

_PATH_HINT = "paths are relative to the manifest"
REMOTE_THREADS = 16
"""Asking an object store whether a file exists is all waiting."""


def quick_problems(corpus: Corpus, grammar: Grammar) -> list[Problem]:
    """The problems that show without opening a media file, in line order."""
    problems = [
        *_split_problems(corpus),
        *_file_problems(corpus),
        *repeats(corpus, {cell: cell for row in corpus.utterances for cell in row.media.values()}),
        *_transcript_problems(corpus, grammar),
    ]
    return sorted(problems, key=lambda problem: problem.line)


def repeats(corpus: Corpus, identities: dict[str, str]) -> Iterator[Problem]:
    """Rows that share a recording, given what identifies each cell's recording. Across splits that is fatal."""
    owners: dict[str, Utterance] = {}
    for row in corpus.utterances:
        for cell in row.media.values():
            owner = owners.setdefault(identities[cell], row) if cell in identities else row
            if owner is not row:
                place = f'"{cell}" is the same recording as on line {owner.line}'
                leaks = owner.split != row.split
                advice = f", so it is in both {owner.split} and {row.split}" if leaks else ""
                yield Problem(corpus.path, row.line, f"{place}{advice}; keep one of the rows", fatal=leaks)
                break


def missing_files(corpus: Corpus) -> set[str]:
    """The cells whose file does not exist."""
    cells = {cell: file_of(cell) for row in corpus.utterances for cell in row.media.values()}
    files = set(cells.values())
    with ThreadPoolExecutor(REMOTE_THREADS) as pool:
        found = dict(zip(files, (pool.map if any(map(is_url, files)) else map)(exists, files), strict=True))
    return {cell for cell, file in cells.items() if not found[file]}


def _split_problems(corpus: Corpus) -> Iterator[Problem]:
    uses = {
        "train": "nothing can be trained",
        "heldout": "a sweep cannot choose settings",
        "test": "nothing is reported",
    }
    for split in SPLITS:
        if not corpus.split(split):
            message = f"no row is in the {split} split, so {uses[split]}; mark some in the split column"
            yield Problem(corpus.path, 0, message, fatal=split == "train")


def _file_problems(corpus: Corpus) -> Iterator[Problem]:
    if not corpus.streams:
        yield Problem(corpus.path, 0, "no column names media files; add one such as audio or frontal")
    missing = missing_files(corpus)
    usable = []
    for stream in corpus.streams:
        cells = [row.media[stream] for row in corpus.utterances if stream in row.media]
        if cells and missing.issuperset(cells):
            yield Problem(corpus.path, 0, f"no {stream} file exists: {not_found(cells[0], _PATH_HINT)}")
        else:
            usable.append(stream)
    for row in corpus.utterances:
        streams_by_cell = defaultdict(list)
        for stream in usable:
            streams_by_cell[row.media.get(stream, "")].append(stream)
        for cell, streams in streams_by_cell.items():
            if not cell or cell in missing:
                fault = not_found(cell, _PATH_HINT) if cell else f'"{row.id}" has no file'
                yield Problem(corpus.path, row.line, f"{' and '.join(streams)}: {fault}", fatal=False)


def _transcript_problems(corpus: Corpus, grammar: Grammar) -> Iterator[Problem]:
    trained = {word for row in corpus.split("train") for word in row.words}
    if corpus.split("train") and not trained:
        yield Problem(corpus.path, 0, "no training row has a transcript; put the words in a column named text")
        return
    vocabulary = set(grammar.words)
    if trained and not any(grammar.accepts(row.words) for row in corpus.utterances if row.words):
        advice = "in a grammar file a line is one position in the sentence, and whole sentences are parted by |"
        yield Problem(corpus.path, 0, f"the grammar allows none of the transcripts; name another, or mend it: {advice}")
        return
    for row in corpus.utterances:
        if message := _transcript_fault(row, grammar, vocabulary, trained):
            yield Problem(corpus.path, row.line, message, fatal=False)
    if unused := sorted(vocabulary.difference(*(row.words for row in corpus.utterances))):
        message = f"the grammar has words that are never seen in training: {_quoted(unused)}"
        yield Problem(corpus.path, 0, message, fatal=False)


def _transcript_fault(row: Utterance, grammar: Grammar, vocabulary: set[str], trained: set[str]) -> str:
    if not row.words:
        return f'"{row.id}" has no transcript'
    faults = []
    if outside := sorted(set(row.words) - vocabulary):
        faults.append(f"outside the grammar: {_quoted(outside)}")
    elif not grammar.accepts(row.words):
        faults.append(f'the grammar does not allow "{" ".join(row.words)}"')
    if trained and (unseen := sorted(set(row.words) - trained)):
        faults.append(f"never seen in training: {_quoted(unseen)}")
    return "; ".join(faults)


def _quoted(words: list[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)
