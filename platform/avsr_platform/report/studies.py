"""The answer, and each study's tables and plots: those that the experiment file asks for, or else the usual ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from avsr_platform.findings import Findings
from avsr_platform.report.entries import Entry, as_shown, axes, fits, gather, grouped, values_of
from avsr_platform.report.layout import View
from avsr_platform.report.parts import Figure, Section, Table
from avsr_platform.report.plots import COLOURS, dot_plot, plot
from avsr_platform.report.tables import CONDITIONS, Results, origin_of
from avsr_platform.report.wording import phrases
from avsr_platform.results import SETTINGS

MOST_LISTED = 16
"""More results than this are easier to read in a grid than in a list."""
MOST_COLUMNS = 10
FEWEST_ON_A_CURVE = 3


class Studies:
    def __init__(self, findings: Findings) -> None:
        self._findings, self._layout = findings, findings.experiment.report
        self.entries = gather(findings)
        self.by_study: dict[str, list[Entry]] = grouped(self.entries, lambda entry: entry.settings["study"])
        self.winners = [entry for entry in self.entries if entry.settings["cell"] in findings.winner]
        """One for each SNR. With folds there is none."""
        self.foremost = (self.winners or [min(self.entries, key=lambda entry: (entry.hears, entry.heldout_wer))])[0]
        """The result that is looked into: the winner, or else the best on held-out data, a lipreader if possible."""
        self._named = {key for entry in self.entries for key in (*entry.typed, *entry.searched)}
        self._titles = {study.name: study.title for study in reversed(findings.experiment.studies) if study.title}

    def describe(self, entry: Entry, *, but: Sequence[str] = ()) -> str:
        """The system, by the settings that the experiment names."""
        settings = entry.settings
        obvious = {"test"} if settings["test"] == settings["train"] else set()
        obvious |= {key for key in CONDITIONS if key != "snr_db" and not settings[key]}
        keys = {"train", *self._named} - {*but, *obvious}
        return phrases(settings, (key for key in SETTINGS if key in keys))

    def overview(self) -> Results | None:
        """Every result in one list, if they are few and come from several studies."""
        if len(self.entries) > MOST_LISTED or len(self.by_study) == 1:
            return None
        view = View(tuple(self.by_study), "All test results", "overview")
        return Results(self.entries, view, self._named, winner=self.foremost if len(self.winners) == 1 else None)

    def names(self) -> list[str]:
        """The studies that the file lays out come first."""
        laid_out = {view.study[0] for view in (*self._layout.tables, *self._layout.plots)}
        return sorted(self.by_study, key=lambda name: name not in laid_out)

    def results(self, name: str) -> list[Results]:
        asked = [
            Results(entries, replace(view, title=view.title or self._title(name)), self._named)
            for entries, view in self._asked(self._layout.tables, name)
        ]
        if asked or any(name in view.study and not view.where for view in self._layout.tables):
            return asked
        entries = self.by_study[name]
        sizes = {key: len(values_of(entries, key)) for key in axes(entries)}
        narrow = [key for key, size in sizes.items() if 1 < size <= MOST_COLUMNS]
        grid = narrow and len(sizes) > 1 and len(entries) > MOST_LISTED
        columns = max(reversed(narrow), key=sizes.__getitem__) if grid else None
        return [Results(entries, View((name,), self._title(name), columns=columns), self._named)]

    def section(self, name: str) -> Section:
        asked = [plot(*one) for one in self._asked(self._layout.plots, name)]
        tables: list[Table] = [table for results in self.results(name) for table in results.tables()]
        plain = not any(name in view.study for view in self._layout.tables)
        usual = [] if asked else self._usual_plots(name, plain=plain)
        return Section(self._title(name), [*filter(None, asked), *tables, *filter(None, usual)])

    def _title(self, name: str) -> str:
        return self._titles.get(name, name)

    def _asked(self, views: Sequence[View], name: str) -> list[tuple[list[Entry], View]]:
        """The views that belong under a study, each with its entries. One belongs under the first that it names."""
        asked = []
        for view in views:
            if next((study for study in view.study if study in self.by_study), None) == name:
                where, against = (as_shown(typed, self._findings.views) for typed in (view.where, view.against))
                entries = [
                    entry for entry in self.entries if entry.settings["study"] in view.study and fits(entry, where)
                ]
                view = replace(view, where=where, against=against)
                asked += [(entries, view)] * bool(entries)
        return asked

    def _usual_plots(self, name: str, *, plain: bool) -> Iterator[Figure | None]:
        """A curve of what was searched; and if the study is `plain`, with no layout, one of its test results."""
        entries = self.by_study[name]
        for searched, same in grouped(entries, lambda entry: entry.searched).items():
            trials = [trial for entry in same for trial in entry.trials]
            sizes = {key: size for key in searched if (size := len(values_of(trials, key))) > 1}
            keys = sorted(sizes, key=lambda key: -sizes[key])
            lines = keys.pop(1) if len(keys) > 1 and sizes[keys[1]] <= len(COLOURS) else None
            for x in keys:
                crowded = bool(lines) or len(same) > len(COLOURS) // 2
                yield plot(same, View((name,), x=x, panels=_panels(same) if crowded else None), lines=lines)
                lines = None
        if plain and len(entries) > 1:
            yield self._test_plot(name, entries)

    def _test_plot(self, name: str, entries: Sequence[Entry]) -> Figure | None:
        keys = axes(entries)
        searched = {key for entry in entries for key in entry.searched}
        sizes = {
            key: sum(type(value) in (int, float) for value in values_of(entries, key))
            for key in keys
            if key not in {*searched, "cell"}
        }
        if max(sizes.values(), default=0) >= FEWEST_ON_A_CURVE:
            x = max(sizes, key=sizes.__getitem__)
            crowded = len(entries) > sizes[x] * len(COLOURS)
            view = View((name,), x=x, panels=_panels(entries, x) if crowded else None)
            return plot(entries, view)
        if searched or len(entries) > MOST_LISTED:
            return None
        panel = dot_plot([phrases(entry.settings, keys) for entry in entries], entries)
        return Figure("Test WER", [panel], "With 95% intervals.", origin_of(entries))


def _panels(entries: Sequence[Entry], *given: str) -> str | None:
    return max(axes(entries, given), key=lambda key: len(values_of(entries, key)), default=None)
