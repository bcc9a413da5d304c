"""The notation for what a system is trained or tested on.

`F` is one view. `R'` is R regressed to another view's features. `F80+R'20` gives each utterance one view, in those
shares. `A&F` gives each utterance both streams at once.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from avsr.corpus.splits import draw
from avsr.errors import AvsrError

_PRIMES = str.maketrans("’′´", "'''")
_WHOLE = 100.0


@dataclass(frozen=True)
class Term:
    stream: str
    mapped: bool = False
    share: float = _WHOLE


@dataclass(frozen=True)
class Composition:
    terms: tuple[Term, ...]
    fused: bool = False

    @classmethod
    def of(cls, *streams: str) -> "Composition":
        """One stream, or several at once."""
        return cls(tuple(map(Term, streams)), len(streams) > 1)

    @property
    def streams(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.stream for term in self.terms))

    def label(self, letters: Mapping[str, str]) -> str:
        """The composition as it is typed. `letters` maps a letter to the stream that it stands for."""
        names = {stream: letter for letter, stream in letters.items()}
        texts = []
        for term in self.terms:
            text = names.get(term.stream, term.stream) + "'" * term.mapped
            texts.append(text if term.share == _WHOLE else f"{text}{':' * text[-1].isdigit()}{term.share:g}")
        return ("&" if self.fused else "+").join(texts)

    def choices(self, ids: Sequence[str]) -> dict[str, int]:
        """Each utterance's term, by a seeded draw whose counts are the shares, rounded by largest remainder."""
        exact = np.array([term.share for term in self.terms]) * len(ids) / _WHOLE
        counts = exact.astype(int)
        counts[np.argsort(counts - exact, kind="stable")[: len(ids) - counts.sum()]] += 1
        order = sorted(ids, key=lambda name: draw(f"view:{name}"))
        return dict(zip(order, np.repeat(np.arange(len(counts)), counts).tolist(), strict=True))


def parse_composition(text: str, names: Mapping[str, str]) -> Composition:
    """`names` maps each letter or name that may be typed to its stream."""
    if "&" in text and "+" in text:
        raise AvsrError(f'"{text}" mixes views (+) and fuses them (&); use one or the other')
    lower = {name.lower(): stream for name, stream in names.items()}
    known = "|".join(map(re.escape, sorted(lower, key=len, reverse=True)))
    terms = []
    for part in re.split("[+&]", text.translate(_PRIMES)):
        match = re.fullmatch(rf"\s*({known})\s*('?)[\s:]*(\d+\.?\d*)?[\s%]*", part.lower())
        if not match:
            raise AvsrError(f'"{part.strip()}" is not a view with an optional share; the views are {", ".join(names)}')
        terms.append(Term(lower[match[1]], bool(match[2]), float(match[3] or _WHOLE)))
    if len({(term.stream, term.mapped) for term in terms}) < len(terms):
        raise AvsrError(f'"{text}" names a view twice')
    if "&" in text:
        if any(term != Term(term.stream) for term in terms):
            raise AvsrError(f'fused streams take no shares or primes, as "{text}" has; set their weights instead')
    elif abs((total := sum(term.share for term in terms)) - _WHOLE) > 1e-6:
        raise AvsrError(f'the shares of "{text}" add up to {total:g}; they must add up to 100, as in F80+R20')
    return Composition(tuple(term for term in terms if term.share), "&" in text)
