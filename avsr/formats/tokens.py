"""A cursor over the tokens of a text, for the parsers of grammars and model files."""

import re
from collections.abc import Iterable

from avsr.errors import AvsrError

END = ""


class Tokens:
    def __init__(self, numbered: Iterable[tuple[str, int]], last_line: int) -> None:
        self._reversed = [(END, last_line), *reversed(list(numbered))]

    @classmethod
    def of(cls, text: str, pattern: re.Pattern[str]) -> "Tokens":
        lines = text.rstrip().split("\n")
        return cls(((token, n) for n, line in enumerate(lines, 1) for token in pattern.findall(line)), len(lines))

    @property
    def next(self) -> str:
        return self._reversed[-1][0]

    @property
    def after_next(self) -> str:
        return self._reversed[-2:][0][0]

    @property
    def line(self) -> int:
        """Where the next token is."""
        return self._reversed[-1][1]

    def pop(self) -> str:
        if self.next == END:
            raise self.error("the text ends in the middle of a definition")
        return self._reversed.pop()[0]

    def take(self, token: str) -> bool:
        """Pass the next token if it is this one."""
        found = self.next == token
        if found and token != END:
            self._reversed.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            wanted, found = (f'"{text}"' if text else "the end" for text in (token, self.next))
            raise self.error(f"expected {wanted} but found {found}")

    def error(self, message: str) -> AvsrError:
        return AvsrError(f"line {self.line}: {message}")
