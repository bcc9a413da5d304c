"""What a report is made of. Every string here is plain text; each writer escapes it for its own format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cell:
    text: str
    interval: tuple[float, float] | None = None
    mark: str = ""
    bold: bool = False
    remarks: Sequence[str] = ()
    link: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    """What its files are called after."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    records: Sequence[Mapping[str, Any]]
    """The same figures for the CSV file: unrounded, and one to a column."""
    labels: int
    """How many columns, from the left, say what a row is. The rest are figures."""
    caption: str = ""
    origin: str = ""
    folded: bool = False
    """Whether the page shows only its title until that is clicked."""

    @property
    def grid(self) -> bool:
        """Whether a row holds several results."""
        return len(self.records) > len(self.rows)


@dataclass(frozen=True)
class Figure:
    title: str
    panels: Sequence[Mapping[str, Any]]
    """The `data` and `layout` of each, for plotly.js."""
    caption: str = ""
    origin: str = ""


@dataclass(frozen=True)
class Strip:
    label: str
    pictures: Sequence[str]
    """As `data:` addresses."""
    remark: str = ""
    words: Sequence[tuple[str | None, str | None]] = ()
    """An alignment of what was said with what was recognised."""


@dataclass(frozen=True)
class Gallery:
    title: str
    strips: Sequence[Strip]
    caption: str = ""
    origin: str = ""
    header: Sequence[str] = ()
    """With one, the pictures of a strip are the cells of a row."""


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Table | Figure | Gallery] = ()


def joint_origin(origins: Iterable[str | None]) -> str:
    """`synthetic`, `simulated`, both or nothing."""
    return " and ".join(sorted({word for origin in origins if origin for word in origin.split(" and ")}))


def titled(title: str, origin: str) -> str:
    return f"{title} ({origin} data)" if origin else title
