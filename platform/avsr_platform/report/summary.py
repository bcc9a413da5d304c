"""The test results as plain text, for the terminal."""

from collections.abc import Iterator

from avsr_platform.findings import Findings
from avsr_platform.report.answer import answer
from avsr_platform.report.parts import Cell, Table, titled
from avsr_platform.report.studies import Studies
from avsr_platform.report.wording import counted, span

MOST_PRINTED = 60
"""A table of more results than this is left to the report."""


def summary(findings: Findings) -> str:
    """A table for the whole sweep if it is small, else one for each study; and last, what was chosen."""
    studies = Studies(findings)
    overview = studies.overview()
    results = [overview] if overview else [one for name in studies.names() for one in studies.results(name)]
    tables = [one.table(tested=False) for one in results]
    blocks = ["\n".join(_lines(table)) for table in tables]
    if any(map(_is_grid, tables)):
        blocks.append("Grids are of the test split. After ± is the wider side of the 95% interval.")
    chosen = answer(studies)
    lines = [f"{chosen.lead}: {chosen.system}"]
    for conditions, entry in chosen.scores:
        score = f"test WER {entry.wer:.1f}%, 95% interval {span(entry.interval or (0, 0))}"
        lines.append(f"  {conditions}: {score}" if conditions else f"  {score}")
    lines.append(f"  on {titled(chosen.basis, studies.foremost.settings['origin'])}")
    return "\n\n".join([*blocks, "\n".join(lines)])


def _lines(table: Table) -> Iterator[str]:
    yield titled(table.title, table.origin)
    if len(table.records) > MOST_PRINTED:
        yield f"  {counted(len(table.records), 'result')}: see the report"
        return
    rows = [table.header, *([_text(cell, brief=_is_grid(table)) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        texts = (
            text.ljust(width) if index < table.labels else text.rjust(width)
            for index, (text, width) in enumerate(zip(row, widths, strict=True))
        )
        yield ("  " + "  ".join(texts)).rstrip()


def _is_grid(table: Table) -> bool:
    return len(table.records) > len(table.rows)


def _text(cell: Cell, *, brief: bool) -> str:
    if cell.interval is None:
        return cell.text
    reach = max(abs(end - float(cell.text)) for end in cell.interval)
    interval = f"±{reach:.1f}".ljust(5) if brief else f"({span(cell.interval)})".ljust(11)
    return f"{cell.text} {interval}"
