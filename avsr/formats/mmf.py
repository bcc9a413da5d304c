"""HTK's model files (MMF) in text form, for diagonal Gaussian mixtures in one or more streams."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from avsr.arrays import Floats
from avsr.errors import AvsrError
from avsr.files import Location, read_text
from avsr.formats.mlf import quote, unescape
from avsr.formats.tokens import END, Tokens
from avsr.hmm.mixtures import Mixtures
from avsr.hmm.model import PAUSE, Hmm, Topology, Unit

PAUSE_SKIP = 0.5
"""Here a pause is optional at no cost. In HTK it is a tee model, where even odds cost every word the same."""

_TOKEN = re.compile(r'<[^<>\s]+>|~[a-z]|"(?:\\.|[^"\\])*"|[^\s<]+')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_COUNT = re.compile(r"[1-9]\d{0,8}")
_OTHER_COVARIANCES = frozenset({"<FULLC>", "<INVDIAGC>", "<LLTC>", "<XFORMC>"})
Part = TypeVar("Part")


def format_mmf(hmm: Hmm, weights: Sequence[float]) -> str:
    """The model as HTK macros, with these stream weights. Tied states are `~s` macros.

    With several streams the Gaussians are `~m` macros too, since a coupled model's states share them stream by stream.
    """
    widths = [mixtures.dims for mixtures in hmm.streams]
    lines = ["~o", f"<STREAMINFO> {len(widths)} {_row(widths)}", f"<VECSIZE> {sum(widths)}<NULLD><USER><DIAGC>"]
    if len(widths) > 1:
        for stream, mixtures in enumerate(hmm.streams):
            for density, component in np.ndindex(mixtures.weights.shape):
                lines += [f'~m "m{stream}_{density}_{component}"', _gaussian(mixtures, density, component)]
    for densities in np.unique(hmm.topology.densities, axis=0).tolist():
        lines += [_state_name(densities), *_state(hmm, densities, weights)]
    for name, unit in hmm.topology.units().items():
        size = len(unit.densities) + 2
        matrix = np.pad(unit.transitions, ((1, 1), (1, 0)))
        matrix[0, [1, -1]] = (1 - PAUSE_SKIP, PAUSE_SKIP) if name == PAUSE else (1, 0)
        lines += [f"~h {quote(name)}", "<BEGINHMM>", f"<NUMSTATES> {size}"]
        lines += [f"<STATE> {index}\n{_state_name(row)}" for index, row in enumerate(unit.densities.tolist(), 2)]
        lines += [f"<TRANSP> {size}", *map(_row, matrix.tolist()), "<ENDHMM>"]
    return "\n".join(lines) + "\n"


def read_mmf(*paths: Location) -> Hmm:
    """Read one file, or several in turn (`macros`, then `hmmdefs`). Stream weights are not part of an `Hmm`."""
    reader = _Reader()
    for path in paths:
        reader.read(path)
    if not reader.models:
        raise AvsrError(f"{', '.join(map(str, paths))}: no model (~h) is defined")
    numbers: list[dict[_Density, int]] = [{} for _ in reader.widths]
    units = {}
    for name, (states, matrix) in reader.models.items():
        if matrix[0, 2 : -1 if name == PAUSE else None].any():
            raise AvsrError(f'model "{name}" can be entered past its first state; only "{PAUSE}" may be skipped')
        rows = [[seen.setdefault(one, len(seen)) for seen, one in zip(numbers, state, strict=True)] for state in states]
        units[name] = Unit(np.array(rows), matrix[1:-1, 1:])
    return Hmm(Topology.of(units), tuple(_mixtures(list(densities)) for densities in numbers))


def _row(values: Sequence[float]) -> str:
    return " ".join(f"{value:.9g}" for value in values)


def _state_name(densities: Sequence[int]) -> str:
    return f'~s "s{"_".join(map(str, densities))}"'


def _gaussian(mixtures: Mixtures, density: int, component: int) -> str:
    mean, variance = mixtures.means[density, component], mixtures.variances[density, component]
    return (
        f"<MEAN> {len(mean)}\n{_row(mean.tolist())}\n<VARIANCE> {len(mean)}\n{_row(variance.tolist())}\n"
        f"<GCONST> {np.log(2 * np.pi * variance).sum():.9g}"
    )


def _state(hmm: Hmm, densities: Sequence[int], weights: Sequence[float]) -> Iterator[str]:
    several = len(densities) > 1
    yield f"<NUMMIXES> {_row([mixtures.weights.shape[1] for mixtures in hmm.streams])}"
    if several:
        yield f"<SWEIGHTS> {len(weights)}\n{_row(weights)}"
    for stream, (mixtures, density) in enumerate(zip(hmm.streams, densities, strict=True)):
        if several:
            yield f"<STREAM> {stream + 1}"
        for component, weight in enumerate(mixtures.weights[density].tolist()):
            yield f"<MIXTURE> {component + 1} {weight:.9g}"
            yield f'~m "m{stream}_{density}_{component}"' if several else _gaussian(mixtures, density, component)


@dataclass(frozen=True, eq=False)
class _Gaussian:
    """Equal only to itself, so states are tied where they share macros and not where their numbers agree."""

    mean: Floats
    variance: Floats


_Density: TypeAlias = tuple[tuple[float, _Gaussian], ...]


def _mixtures(densities: Sequence[_Density]) -> Mixtures:
    """A density with fewer components than the others repeats its first, sharing out that one's weight."""
    size = max(map(len, densities))
    rows = []
    for (weight, first), *rest in densities:
        copies = size - len(rest)
        rows.append([(weight / copies, first)] * copies + rest)
    return Mixtures(
        np.array([[weight for weight, _ in row] for row in rows], np.float32),
        np.array([[gaussian.mean for _, gaussian in row] for row in rows], np.float32),
        np.array([[gaussian.variance for _, gaussian in row] for row in rows], np.float32),
    )


class _Reader:
    """Recursive descent over the HTK Book's definition language."""

    tokens: Tokens

    def __init__(self) -> None:
        self.widths: list[int] = []
        self.macros: dict[tuple[str, str], Any] = {}
        self.models: dict[str, tuple[list[list[_Density]], Floats]] = {}

    def read(self, path: Location) -> None:
        self.tokens = Tokens.of(re.sub(r'(?<!")<\w+>', lambda tag: tag[0].upper(), read_text(path)), _TOKEN)
        try:
            while self.tokens.next != END:
                self.definition()
        except AvsrError as error:
            raise AvsrError(f"{path} {error}") from None

    def numbers(self, count: int) -> Floats:
        return np.array([float(self.matching(_NUMBER, "a number")) for _ in range(count)])

    def integer(self) -> int:
        return int(self.matching(_COUNT, "a count"))

    def matching(self, pattern: re.Pattern[str], wanted: str) -> str:
        if not pattern.fullmatch(self.tokens.next):
            raise self.tokens.error(f'expected {wanted} but found "{self.tokens.next}"')
        return self.tokens.pop()

    def definition(self) -> None:
        parts: dict[str, Callable[[], object]] = {
            "~s": self.state,
            "~m": self.gaussian,
            "~t": self.transitions,
            "~u": lambda: self.vector("~u", "<MEAN>"),
            "~v": lambda: self.vector("~v", "<VARIANCE>"),
            "~w": lambda: self.vector("~w", "<SWEIGHTS>"),
        }
        if self.tokens.take("~o"):
            self.options()
        elif self.tokens.next in parts:
            key = self.tokens.pop(), self.name()
            self.macros[key] = parts[key[0]]()
        else:
            self.tokens.expect("~h")
            name = self.name()
            self.models[name] = self.model()

    def name(self) -> str:
        return unescape(self.tokens.pop().removeprefix('"').removesuffix('"'))

    def shared(self, kind: str, inline: Callable[[], Part]) -> Part:
        """A part that is either named by a macro or written out."""
        if not self.tokens.take(kind):
            return inline()
        name = self.name()
        if (kind, name) not in self.macros:
            raise self.tokens.error(f'{kind} "{name}" is not defined; give the file of macros first')
        return cast(Part, self.macros[kind, name])

    def options(self) -> None:
        while self.tokens.next.startswith("<") and self.tokens.next != "<NUMSTATES>":
            tag = self.tokens.pop()
            if tag in _OTHER_COVARIANCES:
                raise self.tokens.error(f"{tag} is not read; covariances must be diagonal")
            if tag == "<STREAMINFO>":
                self.widths = [self.integer() for _ in range(self.integer())]
            elif tag == "<VECSIZE>":
                size = self.integer()
                self.widths = self.widths or [size]
            elif tag == "<HMMSETID>":
                self.name()

    def model(self) -> tuple[list[list[_Density]], Floats]:
        self.tokens.expect("<BEGINHMM>")
        self.options()
        self.tokens.expect("<NUMSTATES>")
        states = []
        for index in range(2, self.integer()):
            self.tokens.expect("<STATE>")
            self.tokens.expect(str(index))
            states.append(self.shared("~s", self.state))
        matrix = self.shared("~t", self.transitions)
        if not states or len(matrix) != len(states) + 2 or (matrix < 0).any():
            raise self.tokens.error(f"the transition matrix does not suit {len(states)} emitting states")
        self.tokens.expect("<ENDHMM>")
        return states, matrix

    def state(self) -> list[_Density]:
        if not self.widths:
            raise self.tokens.error("no <VECSIZE> has been given; give the file of macros first")
        if self.tokens.take("<NUMMIXES>"):
            self.numbers(len(self.widths))
        if self.tokens.next in ("~w", "<SWEIGHTS>"):
            self.vector("~w", "<SWEIGHTS>")
        return [self.density(stream, width) for stream, width in enumerate(self.widths, 1)]

    def density(self, stream: int, width: int) -> _Density:
        if self.tokens.take("<STREAM>"):
            self.tokens.expect(str(stream))
        components = []
        while self.tokens.take("<MIXTURE>"):
            components.append((float(self.numbers(2)[1]), self.shared("~m", self.gaussian)))
        components = components or [(1.0, self.shared("~m", self.gaussian))]
        for weight, gaussian in components:
            if {len(gaussian.mean), len(gaussian.variance)} != {width} or min(weight, *gaussian.variance) <= 0:
                raise self.tokens.error(
                    f"a Gaussian needs {width} means, {width} positive variances and a positive weight"
                )
        return tuple(components)

    def gaussian(self) -> _Gaussian:
        if self.tokens.take("<RCLASS>"):
            self.tokens.pop()
        gaussian = _Gaussian(self.vector("~u", "<MEAN>"), self.vector("~v", "<VARIANCE>"))
        if self.tokens.take("<GCONST>"):
            self.tokens.pop()
        return gaussian

    def vector(self, kind: str, tag: str) -> Floats:
        def inline() -> Floats:
            self.tokens.expect(tag)
            return self.numbers(self.integer())

        return self.shared(kind, inline)

    def transitions(self) -> Floats:
        self.tokens.expect("<TRANSP>")
        size = self.integer()
        return self.numbers(size * size).reshape(size, size)
