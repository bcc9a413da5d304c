"""`report.html` and the tables that go with it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from avsr_platform.findings import Findings
from avsr_platform.report.answer import answer
from avsr_platform.report.export import as_csv, as_latex, data_address
from avsr_platform.report.mistakes import mistakes
from avsr_platform.report.mouths import regression, tracking
from avsr_platform.report.parts import Cell, Figure, Section, Table
from avsr_platform.report.studies import Studies
from avsr_platform.report.tables import MOST_SHOWN
from avsr_platform.report.wording import counted, span

PAGE = "report.html"
ASSETS = Path(__file__).parent / "assets"
LONGEST_NAME = 60
SIGNS = {
    "&": "& joins streams that are used at once.",
    "+": "+ gives each utterance one of the views, in the shares shown.",
    "'": "A prime marks a view whose features are regressed to another's.",
}


def report_files(findings: Findings) -> dict[str, bytes]:
    """The files to write, by their names under OUT. The same findings give the same bytes."""
    studies = Studies(findings)
    overview = studies.overview()
    first = Section("", overview.tables() if overview else [])
    sections = [
        *map(studies.section, studies.names()),
        regression(findings),
        mistakes(findings, studies.foremost, studies.describe(studies.foremost)),
        tracking(findings),
        _set_aside(findings),
    ]
    sections = [section for section in sections if section.parts]
    files: dict[str, bytes] = {}
    downloads = {}
    for name, table in _named_tables([first, *sections]):
        exports = {f"{name}.csv": as_csv(table), f"{name}.tex": as_latex(table)}
        files |= {f"tables/{file}": content for file, content in exports.items()}
        downloads[id(table)] = {file: data_address("text/plain", content) for file, content in exports.items()}
    page = _template().render(
        downloads=lambda table: downloads[id(table)],
        findings=findings,
        answer=answer(findings, studies),
        notation=" ".join(_notation(findings, studies)),
        first=first,
        sections=sections,
        facts=dict(_facts(findings, studies)),
        plotly=get_plotlyjs(),
    )
    return {PAGE: page.encode(), **files}


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    environment.filters["span"] = span
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.tests["figure"] = lambda part: isinstance(part, Figure)
    return environment.get_template("report.html.jinja")


def _named_tables(sections: Sequence[Section]) -> Iterator[tuple[str, Table]]:
    """File names that are safe anywhere: with a number from the second table of a name on."""
    used: Counter[str] = Counter()
    for section in sections:
        for table in (part for part in section.parts if isinstance(part, Table)):
            name = _slug(table.name)
            used[name] += 1
            yield name + f".{used[name]}" * (used[name] > 1), table


def _slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower())[:LONGEST_NAME].strip("-") or "table"


def _set_aside(findings: Findings) -> Section:
    failures = findings.extraction.failures
    records = [{"id": name, "stream": stream, "reason": why} for (name, stream), why in sorted(failures.items())]
    rows = [[Cell(text) for text in record.values()] for record in records]
    caption = "They are not trained on. In a test, the words of an utterance with nothing to decode are deletions."
    table = Table(
        "set-aside",
        counted(len(rows), "clip") + " set aside",
        ["Utterance", "Stream", "Reason"],
        rows,
        records,
        3,
        caption,
        findings.origin,
        len(rows) > MOST_SHOWN,
    )
    return Section("Clips set aside", [table] * bool(rows))


def _notation(findings: Findings, studies: Studies) -> Iterator[str]:
    """What a reader needs to know of the symbols that this report uses."""
    used = " ".join(f"{entry.settings['train']} {entry.settings['test']}" for entry in studies.entries)
    letters = [f"{letter} is {stream}" for letter, stream in findings.views.letters.items() if letter in used]
    if letters:
        yield f"{', '.join(letters)}."
    yield from (meaning for sign, meaning in SIGNS.items() if sign in used)
    if any(entry.settings["P"] for entry in studies.entries):
        yield "P is the size of a visual feature vector, and J the frames on each side of its window."


def _facts(findings: Findings, studies: Studies) -> Iterator[tuple[str, str]]:
    experiment, corpus, clips = findings.experiment, findings.corpus, findings.extraction.clips
    yield "Experiment", f"{experiment.name}, with the {experiment.protocol} protocol and {experiment.method} search"
    yield "Corpus", f"{corpus.path}: {corpus.describe()}"
    yield "Clips", f"{len(clips):,} used, {len(findings.extraction.failures):,} set aside"
    if detectors := sorted({clip.detector for clip in clips.values()} - {""}):
        yield "Face detector", ", ".join(detectors)
    yield "Runs", f"{counted(len(findings.results), 'run')}, of which {len(studies.entries):,} are the results above"
    if findings.model_uri:
        yield "Model", findings.model_uri
