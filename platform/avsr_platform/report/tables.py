"""Tables of test results, with their marks of significance."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeAlias

from avsr.scoring.statistics import mapsswe, paired_bootstrap
from avsr.training.settings import Degradation
from avsr_platform.comparison import SIGNIFICANCE, Comparison
from avsr_platform.report.entries import BY_FOLD, Entry, axes, by_settings, fits, values_of
from avsr_platform.report.layout import View
from avsr_platform.report.parts import Cell, Table, joint_origin
from avsr_platform.report.wording import NOTHING, called, heading, measured, phrase, phrases, shown
from avsr_platform.results import SETTINGS

CONDITIONS = tuple(field.name for field in fields(Degradation))
"""Systems are compared only under the same conditions."""
MOST_SHOWN = 60
"""A table of more results than this is folded in the page, and left out in the terminal."""
MOST_LABELS = 2
"""More columns than this, beside a grid, are joined into one."""
MARKS = {"better": "*", "worse": "†", "": ""}
KEY = f"* is better and † is worse than it by both the paired bootstrap and MAPSSWE (p < {SIGNIFICANCE:g})."


@dataclass(frozen=True)
class Match:
    """An entry, and the one that it is tested against."""

    entry: Entry
    reference: Entry

    @cached_property
    def comparison(self) -> Comparison:
        first, second = self.entry.result.errors, self.reference.result.errors
        pairs = mapsswe(self.entry.alignments, self.reference.alignments)
        origin = origin_of([self.entry, self.reference])
        return Comparison(len(first.counts), first.wer, second.wer, paired_bootstrap(first, second), pairs, origin)

    @property
    def verdict(self) -> str:
        if self.entry is self.reference or not self.comparison.significant:
            return ""
        return "better" if self.entry.wer < self.reference.wer else "worse"


Matches: TypeAlias = dict[tuple[Entry, Any], Match]
"""By entry and column."""


def origin_of(entries: Sequence[Entry]) -> str:
    return joint_origin(entry.settings["origin"] for entry in entries)


class Results:
    """Some entries laid out by a view: a row each, or a grid if the view has `columns`."""

    def __init__(
        self, entries: Sequence[Entry], view: View, named: Collection[str], *, winner: Entry | None = None
    ) -> None:
        """`named` are the settings that the experiment sets or searches. With a `winner`, all are tested against it."""
        self._entries, self._view, self._winner = entries, view, winner
        self.measure = measured("Test", view.value)
        self._name = view.name or view.study[0]
        self._across = [view.columns] if view.columns and values_of(entries, view.columns) else []
        self._down = axes(entries, self._across)
        self._conditions = [key for key in CONDITIONS if key not in self._across and len(values_of(entries, key)) > 1]
        self._conditions += ["test"] * ("test" in self._down)
        varying = {key for key in named if len(values_of(entries, key)) > 1}
        searched = {key for entry in entries for key in entry.searched}
        wanted = {*self._across, *self._down, *searched, *varying, "train", "test"}
        if all(entry.settings["train"] == entry.settings["test"] for entry in entries):
            named, wanted = set(named) - {"test"}, wanted - {"test"}.difference(self._across)
        if len({entry.settings["origin"] for entry in entries}) > 1:
            wanted.add("origin")
        self._keys = [key for key in ("study", "cell", *SETTINGS) if key in wanted]
        self._shared = {
            key: values[0] for key in SETTINGS if key in named and len(values := values_of(entries, key)) == 1
        }

    def tables(self) -> list[Table]:
        """The results, then the detail of their tests and of their folds."""
        return [self.table(), *filter(None, [self._tests(), self._folds()])]

    def table(self, *, tested: bool = True) -> Table:
        """Unless `tested`, it has no marks of significance, which are most of the work."""
        view, across, matches = self._view, self._across, self._matches if tested else {}
        keys = (self._down or ["train"]) if across else self._keys
        joined = bool(across) and len(keys) > MOST_LABELS
        if across:
            header = [phrase(across[0], value).removeprefix("tested on ") for value in self._columns]
            rows = [
                [
                    *([Cell(phrases(same[0].settings, keys))] if joined else self._labels(same[0], keys)),
                    *(self._grid_cell(same, value, matches) for value in self._columns),
                ]
                for same in by_settings(self._entries, self._down).values()
            ]
        else:
            published = any(view.value in entry.published for entry in self._entries)
            header = ["Held-out WER, %", self.measure, *["Paper"] * published]
            rows = [
                [
                    *self._labels(entry, keys),
                    Cell(f"{entry.heldout_wer:.1f}"),
                    self._figure(entry, matches.get((entry, None))),
                    *[Cell(self._published(entry) or NOTHING)] * published,
                ]
                for entry in self._entries
            ]
        records = [self._record(entry) for entry in self._entries]
        labels = ["System"] if joined else [*map(heading, keys)]
        about = self._caption(keys), origin_of(self._entries), len(records) > MOST_SHOWN
        return Table(self._name, view.title, [*labels, *header], rows, records, len(labels), *about)

    @cached_property
    def _columns(self) -> list[Any]:
        return values_of(self._entries, self._across[0]) if self._across else [None]

    @cached_property
    def _matches(self) -> Matches:
        """The reference is never picked by its test score."""
        if self._view.value == "weight":
            return {}
        matches: Matches = {}
        for value in self._columns:
            column = [entry for entry in self._entries if fits(entry, dict.fromkeys(self._across, value))]
            for rivals in by_settings(column, [] if self._winner else self._conditions).values():
                named = (entry for entry in rivals if self._view.against.items() <= entry.settings.items())
                reference = self._winner or min(named, key=lambda entry: entry.heldout_wer, default=None)
                if reference and len(rivals) > 1:
                    matches |= {(entry, value): Match(entry, reference) for entry in rivals}
        return matches

    def _labels(self, entry: Entry, keys: Sequence[str]) -> list[Cell]:
        return [Cell(shown(key, entry.settings[key])) for key in keys]

    def _grid_cell(self, row: Sequence[Entry], column: Any, matches: Matches) -> Cell:
        found = [entry for entry in row if fits(entry, {self._across[0]: column})]
        if not found:
            return Cell(NOTHING)
        entry = min(found, key=lambda entry: entry.settings[self._across[0]] is None)
        remarks = [f"paper {self._published(entry)}"] * bool(self._published(entry))
        if "origin" in self._keys and entry.settings["origin"]:
            remarks.append(entry.settings["origin"])
        return self._figure(entry, matches.get((entry, column)), remarks)

    def _figure(self, entry: Entry, match: Match | None, remarks: Sequence[str] = ()) -> Cell:
        value, interval = entry.measure(self._view.value)
        if value is None:
            return Cell(BY_FOLD if entry.settings["weights"] else NOTHING, remarks=remarks)
        mark, bold = (MARKS[match.verdict], match.reference is entry) if match else ("", False)
        return Cell(f"{value:.1f}" if interval else f"{value:.2f}", interval, mark, bold, remarks, entry.link)

    def _published(self, entry: Entry) -> str:
        value = entry.published.get(self._view.value)
        return "" if value is None else f"{value:.{1 if self._view.value == 'accuracy' else 2}f}"

    def _record(self, entry: Entry) -> dict[str, Any]:
        name = self._view.value
        record = {key: entry.settings[key] for key in ("study", *SETTINGS) if key in {*self._keys, *self._shared}}
        record |= {"heldout_wer": entry.heldout_wer, **entry.result.scores}
        if name != "wer":
            record[name], interval = entry.measure(name)
            record |= {f"{name}_low": interval[0], f"{name}_high": interval[1]} if interval else {}
        if name in entry.published:
            record[f"published_{name}"] = entry.published[name]
        return record | {"origin": entry.settings["origin"], "run_id": entry.run_id}

    def _caption(self, keys: Sequence[str]) -> str:
        view, first = self._view, self._entries[0]
        sentences = [view.note]
        if view.value == "weight":
            sentences.append("The first stream's weight, as chosen on held-out data.")
        else:
            split = "pooled over the folds' test splits" if first.folds else "on the test split"
            sentences.append(f"{heading(view.value)}, {split}, with 95% intervals.")
            sentences += ["Each column is what was tested on."] * (self._across == ["test"])
            if searched := [key for key in SETTINGS if any(key in entry.searched for entry in self._entries)]:
                sentences.append(f"Chosen on held-out data: {', '.join(map(called, searched))}.")
        if shared := phrases(self._shared, (key for key in self._shared if key not in {*keys, *self._across})):
            sentences.append(f"Where they apply: {shared}.")
        if self._winner and self._matches:
            sentences.append(f"Bold is the system chosen; {KEY}")
        elif self._matches:
            reference = f"the reference ({phrases(view.against, view.against)})"
            reference = reference if view.against else "the best on held-out data"
            scope = " in its column" * bool(self._across)
            scope += " under the same conditions" * bool(self._conditions)
            sentences.append(f"Bold is {reference}{scope}; {KEY}")
        if any(view.value in entry.published for entry in self._entries):
            sentences.append("The paper's figures are from a different corpus.")
        return " ".join(filter(None, sentences))

    def _tests(self) -> Table | None:
        rows, records = [], []
        keys = [key for key in self._keys if key in (*self._down, *self._conditions)] or self._keys
        for (entry, column), match in self._matches.items():
            if entry is match.reference:
                continue
            gap, pairs = match.comparison.bootstrap, match.comparison.mapsswe
            names = {"column": phrase(self._across[0], column)} if self._across else {}
            names |= {"system": phrases(entry.settings, keys), "against": phrases(match.reference.settings, keys)}
            figures = [
                Cell(f"{gap.points:+.1f}", (gap.low, gap.high), MARKS[match.verdict]),
                *(Cell(f"{p:.3f}" if p >= 0.001 else "< 0.001") for p in (gap.p_value, pairs.p_value)),
            ]
            rows.append([*map(Cell, names.values()), *figures])
            records.append(
                names
                | {"difference": gap.points, "ci_low": gap.low, "ci_high": gap.high, "bootstrap_p": gap.p_value}
                | {"mapsswe_z": pairs.z, "mapsswe_p": pairs.p_value, "verdict": match.verdict}
                | {"origin": match.comparison.origin, "run_id": entry.run_id, "against_run_id": match.reference.run_id}
            )
        if not rows:
            return None
        labels = [*["Column"] * len(self._across), "System", "Against"]
        caption = "Two-sided tests on the same utterances, each by itself: they are not corrected for their number."
        header = [*labels, "WER difference, points", "Bootstrap p", "MAPSSWE p"]
        return self._detail("significance", header, rows, records, len(labels), caption)

    def _folds(self) -> Table | None:
        rows, records = [], []
        for entry in self._entries:
            for name, fold in entry.folds.items():
                labels = {key: fold.settings[key] for key in self._keys} | {"fold": name}
                figure = Cell(f"{fold.wer:.1f}", fold.interval, link=fold.link)
                rows.append([*(Cell(shown(*label)) for label in labels.items()), figure])
                scores = dict(zip(("wer", "ci_low", "ci_high"), (fold.wer, *(fold.interval or ())), strict=True))
                records.append(labels | scores | {"origin": fold.settings["origin"]})
        header = [*map(heading, [*self._keys, "fold"]), "Test WER, %"]
        caption = "Each fold makes its own choices on its own held-out data."
        return self._detail("folds", header, rows, records, len(header) - 1, caption) if rows else None

    def _detail(
        self,
        title: str,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        records: Sequence[Mapping[str, Any]],
        labels: int,
        caption: str,
    ) -> Table:
        name, title = f"{self._name}-{title}", f"{self._view.title}: {title}"
        return Table(name, title, header, rows, records, labels, caption, origin_of(self._entries), folded=True)
