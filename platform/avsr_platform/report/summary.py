"""The test results as plain text, for the terminal."""

from collections.abc import Callable, Iterator, Sequence

from avsr_platform.findings import Findings
from avsr_platform.report.answer import answer
from avsr_platform.report.parts import Cell, Table, titled
from avsr_platform.report.studies import Studies
from avsr_platform.report.wording import counted, span


def summary(findings: Findings) -> str:
    """A table for the whole sweep if it is small, else one for each study; and last, what was chosen."""
    studies = Studies(findings)
    overview = studies.overview()
    results = [overview] if overview else [one for name in studies.names() for one in studies.results(name)]
    tables = [one.table(tested=False) for one in results]
    blocks = ["\n".join(_lines(table, one.measure)) for table, one in zip(tables, results, strict=True)]
    if any(table.grid and not table.folded for table in tables):
        blocks.append("After ± is the wider side of the 95% interval.")
    chosen = answer(findings, studies)
    lines = [f"{chosen.lead}: {chosen.system}"]
    for conditions, entry in chosen.scores:
        score = f"test WER {entry.wer:.1f}%, 95% interval {span(entry.interval or (0, 0))}"
        lines.append(f"  {conditions}: {score}" if conditions else f"  {score}")
    lines.append(f"  on {titled(chosen.basis, studies.foremost.settings['origin'])}")
    return "\n\n".join([*blocks, "\n".join(lines)])


def _lines(table: Table, measure: str) -> Iterator[str]:
    yield titled(table.title, table.origin) + f". {measure}" * table.grid
    if table.folded:
        yield f"  {counted(len(table.records), 'result')}: see the report"
        return
    columns = []
    for index, (heading, *cells) in enumerate(zip(map(Cell, table.header), *table.rows, strict=True)):
        intervals = _padded([_interval(cell, brief=table.grid) for cell in cells], str.ljust)
        texts = [heading.text, *(cell.text + interval for cell, interval in zip(cells, intervals, strict=True))]
        columns.append(_padded(texts, str.ljust if index < table.labels else str.rjust))
    for row in zip(*columns, strict=True):
        yield ("  " + "  ".join(row)).rstrip()


def _padded(texts: Sequence[str], justify: Callable[[str, int], str]) -> list[str]:
    width = max(map(len, texts))
    return [justify(text, width) for text in texts]


def _interval(cell: Cell, *, brief: bool) -> str:
    if cell.interval is None:
        return ""
    reach = max(abs(end - float(cell.text)) for end in cell.interval)
    return f" ±{reach:.1f}" if brief else f" ({span(cell.interval)})"
