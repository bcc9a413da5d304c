"""Faults in a corpus, collected so that the user sees them all at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from avsr.errors import AvsrError

MAX_SHOWN = 10


@dataclass(frozen=True)
class Problem:
    path: str
    line: int
    """The manifest's line, or 0 for the corpus as a whole."""
    message: str
    fatal: bool = True
    """Whether results would be wrong or impossible. A job can go on past the others."""

    def __str__(self) -> str:
        return f"{self.path} line {self.line}: {self.message}" if self.line else f"{self.path}: {self.message}"


def refuse_fatal(problems: Sequence[Problem]) -> None:
    """Raise one error that names the first fatal problems, if there are any."""
    lines = [str(problem) for problem in problems if problem.fatal]
    if len(lines) > MAX_SHOWN:
        lines[MAX_SHOWN:] = [f"and {len(lines) - MAX_SHOWN} more; `avsr check` lists them all"]
    if lines:
        raise AvsrError("\n".join(lines))
