"""Finite word acceptors, and their construction from regular expressions over words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from avsr.errors import AvsrError

MAX_ARCS = 100_000
"""Every arc becomes a copy of a word's model in the search network, which is built whole."""
MAX_MERGING_PASSES = 100
"""Merging takes a pass per word of the longest sentence. Past this it is skipped, which changes only the size."""


@dataclass(frozen=True)
class Grammar:
    """The word sequences that may be said: an acceptor without empty arcs, starting in state 0."""

    arcs: tuple[tuple[int, int, str], ...]
    """(source state, target state, word)."""
    finals: frozenset[int]

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The vocabulary, sorted."""
        return tuple(sorted({word for _, _, word in self.arcs}))

    def accepts(self, words: Iterable[str]) -> bool:
        states = {0}
        for word in words:
            states = {target for state in states for target in self._targets.get((state, word), ())}
        return not self.finals.isdisjoint(states)

    @cached_property
    def _targets(self) -> dict[tuple[int, str], list[int]]:
        targets = defaultdict(list)
        for source, target, word in self.arcs:
            targets[source, word].append(target)
        return dict(targets)


@dataclass(frozen=True)
class Expression:
    """Any one of several sequences of words and further expressions."""

    choices: Sequence[Sequence["Expression | str"]]
    optional: bool = False
    repeated: bool = False


def compile_expression(expression: Expression) -> Grammar:
    """The smallest deterministic acceptor: Thompson's construction, then subsets, then Moore's merging."""
    moves, finals = _determinise(_thompson(expression))
    classes = [int(state in finals) for state in range(len(moves))]
    for _ in range(MAX_MERGING_PASSES):
        numbers: dict[object, int] = {}
        signatures = (
            (classes[state], tuple((word, classes[target]) for word, target in row.items()))
            for state, row in enumerate(moves)
        )
        refined = [numbers.setdefault(signature, len(numbers)) for signature in signatures]
        if refined == classes:
            break
        classes = refined
    else:
        classes = list(range(len(moves)))
    arcs = {(classes[state], classes[target], word) for state, row in enumerate(moves) for word, target in row.items()}
    return Grammar(tuple(sorted(arcs)), frozenset(classes[state] for state in finals))


_Arcs = dict[int, list[tuple[str, int]]]
_START, _END = 0, 1
_EMPTY = ""


def _check_size(arcs: int) -> None:
    if arcs > MAX_ARCS:
        raise AvsrError(f"the grammar expands to more than {MAX_ARCS:,} word arcs; simplify it or use `loop`")


def _thompson(expression: Expression) -> _Arcs:
    arcs: _Arcs = defaultdict(list)
    states, sizes = count(_END + 1), count(1)
    pending: list[tuple[Expression | str, int, int]] = [(expression, _START, _END)]
    while pending:
        item, source, target = pending.pop()
        if isinstance(item, str):
            _check_size(next(sizes))
            arcs[source].append((item, target))
            continue
        if item.optional:
            arcs[source].append((_EMPTY, target))
        if item.repeated:
            first, last = next(states), next(states)
            arcs[source].append((_EMPTY, first))
            arcs[last] += [(_EMPTY, first), (_EMPTY, target)]
            source, target = first, last
        for choice in item.choices:
            stops = [source, *(next(states) for _ in choice[1:]), target]
            pending += zip(choice or [_EMPTY], stops, stops[1:], strict=False)
    return arcs


def _determinise(arcs: _Arcs) -> tuple[list[dict[str, int]], set[int]]:
    """For each new state, its target by word; and the final states."""
    subsets = [frozenset({_START})]
    numbers = {subsets[0]: 0}
    moves, finals, size = [], set(), 0
    for state, subset in enumerate(subsets):
        reached, pending = set(subset), list(subset)
        targets = defaultdict(set)
        while pending:
            for word, target in arcs[pending.pop()]:
                if word != _EMPTY:
                    targets[word].add(target)
                elif target not in reached:
                    reached.add(target)
                    pending.append(target)
        if _END in reached:
            finals.add(state)
        row = {}
        for word in sorted(targets):
            following = frozenset(targets[word])
            row[word] = numbers.setdefault(following, len(subsets))
            if row[word] == len(subsets):
                subsets.append(following)
        moves.append(row)
        size += len(row)
        _check_size(size)
    return moves, finals
