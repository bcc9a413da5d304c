"""A table as CSV and as LaTeX."""

import base64
import csv
import io
import re

from avsr.corpus.table import as_text
from avsr_platform.report.parts import Cell, Table, titled
from avsr_platform.report.wording import span

DECIMALS = 6
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\ they would be its arguments
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "λ": r"$\lambda$", "†": r"\dag{}"}
)


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def as_csv(table: Table) -> bytes:
    """Every row says where its data came from, since rows get copied elsewhere."""
    records = [{**record, "origin": record.get("origin", table.origin)} for record in table.records]
    sink = io.StringIO()
    writer = csv.DictWriter(sink, list(dict.fromkeys(name for record in records for name in record)))
    writer.writeheader()
    writer.writerows({name: _csv_cell(value) for name, value in record.items()} for record in records)
    return sink.getvalue().encode()


def as_latex(table: Table) -> bytes:
    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\footnotesize",
        rf"\caption{{{_latex(f'{titled(table.title, table.origin)}. {table.caption}')}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(_latex, table.header)) + r" \\",
        r"\midrule",
        *(" & ".join(_latex_cell(cell, stacked=table.grid) for cell in row) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return round(value, DECIMALS) if isinstance(value, float) else value


def _latex(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).translate(_LATEX)


def _latex_cell(cell: Cell, *, stacked: bool) -> str:
    figure = _latex(cell.text)
    figure = rf"\textbf{{{figure}}}" if cell.bold else figure
    figure += rf"\textsuperscript{{{_latex(cell.mark)}}}" if cell.mark else ""
    below = [*([f"({span(cell.interval)})"] if cell.interval else []), *cell.remarks]
    lines = [figure, *(rf"{{\scriptsize {_latex(line)}}}" for line in below)]
    if stacked and below:
        return r"\begin{tabular}[t]{@{}r@{}}" + r" \\ ".join(lines) + r"\end{tabular}"
    return " ".join(lines)
