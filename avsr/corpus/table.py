"""Rows of a CSV file as people and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator

from avsr.errors import AvsrError

DELIMITERS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@")


def read_rows(path: str, text: str, first_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and trimmed cells of each row from `first_line` on that is not empty."""
    body = text.split("\n", first_line - 1)[-1]
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            cells = [_unescape(cell.strip()) for cell in row]
            if any(delimiter in cell.partition("\n")[2] for cell in cells if "\n" in cell):
                raise csv.Error("a cell runs on over the rows below")
            if any(cells):
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise AvsrError(f"{path} line {line}: {error}; look for a quotation mark that is never closed") from None


def as_text(cell: str) -> str:
    """A cell that no spreadsheet reads as a formula. `read_rows` undoes this."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell
