"""From a manifest and an experiment to a checked plan, an extracted corpus and the searches that are to be made."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from avsr.corpus.check import quick_problems
from avsr.corpus.grammar import load_grammar
from avsr.corpus.lexicon import BUILT_IN, read_lexicon
from avsr.corpus.manifest import Corpus
from avsr.corpus.problems import MAX_SHOWN, refuse_fatal
from avsr.errors import AvsrError, ClipError
from avsr.files import Location
from avsr.formats.features import read_features
from avsr.media import read_audio
from avsr_platform.contents import content_hashes
from avsr_platform.dataset import StoredDataset, make_entries
from avsr_platform.experiments.file import NOISES, Experiment
from avsr_platform.experiments.plan import Plan
from avsr_platform.experiments.protocols import Fold, make_folds
from avsr_platform.experiments.views import MEANINGS, name_views
from avsr_platform.extraction import Extraction, extract_corpus
from avsr_platform.lab import Lab
from avsr_platform.search import Search
from avsr_platform.store import Store, reach

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    corpus: Corpus
    plan: Plan
    extraction: Extraction
    lab: Lab
    searches: list[Search]
    notes: list[str]
    """What a reader of the results should know."""

    @property
    def origin(self) -> str:
        """`synthetic` or `simulated`, if any of the recordings is."""
        return " and ".join(sorted({clip.origin for clip in self.extraction.clips.values()} - {""}))


def prepare(
    experiment: Experiment,
    corpus: Corpus,
    grammar_name: Location | None,
    store: Store,
    *,
    cluster: Callable[[], object] | None,
    tested: bool = True,
) -> Prepared:
    """Every check comes before the extraction. Unless `tested`, only the rows that training needs are opened."""
    grammar = reach(corpus.path, lambda _: load_grammar(grammar_name, corpus))
    problems = reach(corpus.path, lambda _: quick_problems(corpus, grammar))
    refuse_fatal(problems)
    lexicon = BUILT_IN | (read_lexicon(experiment.lexicon) if experiment.lexicon else {})
    vocabulary = set(grammar.words).union(*(row.words for row in corpus.split("train")))
    plan = Plan(experiment, name_views(corpus.streams, experiment.views), vocabulary, lexicon, _widths(corpus))
    needed = {
        "train",
        *["test"] * tested,
        *["heldout"] * (tested or any(cell.space or cell.settings.get("reliability") for cell in plan.cells)),
    }
    folds = make_folds(corpus, experiment.protocol, experiment.folds, needed=needed)
    named = {cell.settings.get("noise", NOISES[0]) for cell in plan.cells}.difference(NOISES)
    noises = {name: _noise_files(store, name) for name in sorted(named)}

    notes = [*plan.notes, *_letter_notes(plan)]
    notes += [str(problem) for problem in problems[:MAX_SHOWN] if problem.line or tested]
    if len(problems) > MAX_SHOWN:
        notes.append(f"The corpus has {len(problems) - MAX_SHOWN} more such problems; `avsr check` lists them all.")
    for note in notes:
        logger.info("%s", note)

    used = {row.id for fold in folds.values() for rows in fold.values() for row in rows}
    corpus = replace(corpus, utterances=tuple(row for row in corpus.utterances if row.id in used))
    columns = {stream: plan.views.mirrors.get(stream, stream) for stream in plan.sources}
    extraction = extract_corpus(store, corpus, {name: plan.sources[name] for name in columns.values()}, cluster=cluster)
    dataset = partial(
        StoredDataset,
        store,
        sources=plan.sources,
        mirrors=plan.views.mirrors,
        grammar=grammar,
        lexicon=lexicon,
        noises=noises,
    )
    lab = Lab({name: dataset(make_entries(fold, extraction.clips, columns)) for name, fold in folds.items()})
    searches = [search for name, fold in folds.items() for search in _searches(plan, lab, name, fold)]
    return Prepared(corpus, plan, extraction, lab, searches, notes)


def note_too_short(names: Collection[str]) -> list[str]:
    """Say which training utterances were not learnt from, if any."""
    if not names:
        return []
    shown = ", ".join(sorted(names)[:MAX_SHOWN]) + ", ..." * (len(names) > MAX_SHOWN)
    note = (
        f"{len(names)} training utterances have fewer frames than their words have states, and were not learnt from: "
        f"{shown}. Check their transcripts, or set fewer states or a higher rate."
    )
    logger.warning("%s", note)
    return [note]


def _searches(plan: Plan, lab: Lab, name: str, fold: Fold) -> list[Search]:
    searches: list[Search] = []
    for index, cell in enumerate(plan.cells):
        searches.append(Search(plan, lab, index, name, fold, None if cell.after is None else searches[cell.after]))
    return searches


def _widths(corpus: Corpus) -> dict[str, int]:
    """The values per frame of each precomputed stream, from its first readable file."""
    widths = {}
    for stream in (name for name, kind in corpus.streams.items() if kind == "features"):
        for row in corpus.utterances:
            with suppress(ClipError, KeyError):
                widths[stream] = read_features(row.media[stream])[1].shape[1]
                break
    return widths


def _noise_files(store: Store, name: str) -> dict[str, str]:
    found = reach(
        name, lambda files: [files.unstrip_protocol(path).removeprefix("file://") for path in files.find(name)]
    )
    files = [file for file in sorted(found) if not file.rpartition("/")[2].startswith(".")]
    if not files:
        raise AvsrError(f'noise = "{name}" is not "white", "babble", a sound file or a folder of them')
    for file in files:
        if not read_audio(file).any():
            raise AvsrError(f'the noise "{file}" is silent')
    return content_hashes(store, name, files)


def _letter_notes(plan: Plan) -> Iterator[str]:
    for letter, stream in plan.views.letters.items():
        if stream in plan.views.mirrors and stream in plan.sources:
            yield f"The corpus has no left camera, so {letter} is R mirrored."
        elif stream != MEANINGS[letter] and stream in plan.sources:
            yield f'{letter} stands for "{stream}".'
