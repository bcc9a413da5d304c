"""A sweep's results gathered by cell, and the settings that tell them apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from avsr.errors import AvsrError
from avsr.scoring.errors import Alignment, align
from avsr.training.composition import parse_composition
from avsr_platform.experiments.protocols import WHOLE
from avsr_platform.experiments.views import Views
from avsr_platform.findings import Findings
from avsr_platform.results import SETTINGS, Result

CLEAN = "clean"
BY_FOLD = "by fold"
"""Stands for a setting that the folds chose differently."""


@dataclass(frozen=True, eq=False)
class Point:
    """A word error rate, and what it was measured with."""

    settings: Mapping[str, Any]
    """With `study` and `cell`. None where a setting makes no difference."""
    wer: float
    interval: tuple[float, float] | None
    link: str
    chosen: bool

    @property
    def weight(self) -> float | None:
        """The first stream's."""
        weights = self.settings["weights"]
        return None if weights in (None, BY_FOLD) else float(weights.split(",")[0])

    def measure(self, name: str) -> tuple[float | None, tuple[float, float] | None]:
        """One of `layout.MEASURES`, and its interval."""
        if name == "weight":
            return self.weight, None
        if name == "accuracy":
            return 100 - self.wer, self.interval and (100 - self.interval[1], 100 - self.interval[0])
        return self.wer, self.interval


@dataclass(frozen=True, eq=False)
class Entry(Point):
    """One cell's result on the test split, pooled over the folds if there are any."""

    result: Result
    run_id: str
    typed: Set[str]
    """The settings that its study sets."""
    searched: tuple[str, ...]
    heldout_wer: float
    """Of what was chosen."""
    trials: Sequence[Point]
    """All that was tried on held-out data."""
    folds: Mapping[str, Point]
    published: Mapping[str, float]

    @property
    def hears(self) -> bool:
        return self.settings["snr_db"] is not None

    @cached_property
    def alignments(self) -> list[Alignment]:
        return align([row.words for row in self.result.utterances], self.result.hypotheses)


T = TypeVar("T")
P = TypeVar("P", bound=Point)


def grouped(items: Iterable[T], key: Callable[[T], Any]) -> dict[Any, list[T]]:
    """In the order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_settings(points: Iterable[P], keys: Sequence[str]) -> dict[tuple[Any, ...], list[P]]:
    return grouped(points, lambda point: tuple(point.settings[key] for key in keys))


def gather(findings: Findings) -> list[Entry]:
    runs = dict(zip(map(id, findings.results), findings.run_ids, strict=True))
    figures = [(as_shown(one.settings, findings.views), one.measures) for one in findings.experiment.report.published]

    def point(result: Result) -> Point:
        settings = {key: result.settings.get(key) for key in SETTINGS}
        settings |= {key: result.place[key] for key in ("study", "cell")}
        if settings["snr_db"] is None and _hears(result.settings["test"], findings.views):
            settings["snr_db"] = CLEAN
        interval = result.scores["ci_low"], result.scores["ci_high"]
        return Point(settings, result.scores["wer"], interval, findings.link(runs[id(result)]), result.place["chosen"])

    def entry(results: Sequence[Result]) -> Entry:
        tests = {result.place["fold"]: result for result in results if result.place["split"] == "test"}
        heldout = [result for result in results if result.place["split"] == "heldout"]
        test = tests.pop(WHOLE)
        searched = tuple(filter(None, test.place["searched"].split(",")))
        typed = {key for one in findings.experiment.studies if one.name == test.place["study"] for key in one.settings}
        whole, folds = point(test), {name: point(result) for name, result in tests.items()}
        settings = dict(whole.settings)
        settings |= {key: BY_FOLD for fold in folds.values() for key in SETTINGS if fold.settings[key] != settings[key]}
        tried = grouped(heldout, lambda result: tuple(result.settings[key] for key in searched))
        trials = [
            Point(settings | dict(zip(searched, values, strict=True)), _pooled_wer(same), None, "", False)
            if folds
            else point(same[0])
            for values, same in tried.items()
        ]
        published = {
            name: value
            for wanted, measures in figures
            if all(settings.get(key) == value for key, value in wanted.items())
            for name, value in measures.items()
        }
        for name, other in (("wer", "accuracy"), ("accuracy", "wer")):
            if other in published:
                published.setdefault(name, round(100 - published[other], 6))
        chosen = _pooled_wer([result for result in heldout if result.place["chosen"]])
        figure = whole.wer, whole.interval, whole.link, False
        return Entry(settings, *figure, test, runs[id(test)], typed, searched, chosen, trials, folds, published)

    return [entry(results) for results in grouped(findings.results, lambda result: result.place["cell"]).values()]


def as_shown(typed: Mapping[str, Any], views: Views) -> dict[str, Any]:
    """Settings from an experiment file, spelled as results spell them."""
    settings = {key: CLEAN if value is None else value for key, value in typed.items()}
    for key in settings.keys() & {"train", "test"}:
        with suppress(AvsrError):  # a view that this corpus lacks, which then matches no result
            settings[key] = parse_composition(settings[key], views.names).label(views.letters)
    return settings


def fits(point: Point, wanted: Mapping[str, Any]) -> bool:
    """A result that a setting makes no difference to fits every value of it."""
    return all(point.settings.get(key) in (None, value) for key, value in wanted.items())


def values_of(points: Iterable[Point], key: str) -> list[Any]:
    """Numbers in rising order, and then the rest as they come."""
    values = dict.fromkeys(point.settings.get(key) for point in points)
    values.pop(None, None)
    return sorted(values, key=lambda value: (1, 0) if isinstance(value, str) else (0, value))


def axes(entries: Sequence[Entry], given: Sequence[str] = ()) -> list[str]:
    """The settings that tell apart the rows or lines, when those `given` make the columns, panels or x axis."""
    searched = {key for entry in entries for key in entry.searched}
    typed = {"train"}.union(*(entry.typed for entry in entries)) - {*searched, *given}
    keys: list[str] = []
    for key in SETTINGS:
        if key in typed and any(len(values_of(same, key)) > 1 for same in by_settings(entries, keys).values()):
            keys.append(key)
    count = len(by_settings(entries, [*given, *keys]))
    for key in sorted([*SETTINGS, "study", "cell"], key=lambda key: (key == "cell", key in searched)):
        if count < len(entries) and (finer := len(by_settings(entries, [*given, *keys, key]))) > count:
            keys, count = [*keys, key], finer
    return keys


def _hears(test: str, views: Views) -> bool:
    return any(map(views.is_sound, parse_composition(test, views.names).streams))


def _pooled_wer(results: Sequence[Result]) -> float:
    return 100 * sum(result.scores["errors"] for result in results) / sum(result.scores["words"] for result in results)
