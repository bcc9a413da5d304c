"""Grammars and transcripts, compiled to the one kind of state network that the search runs on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.corpus.grammar import Grammar
from avsr.errors import AvsrError
from avsr.hmm.model import EXIT, PAUSE, SILENCE, Topology
from avsr.jit import frozen, inner_loop

NEVER = np.iinfo(np.int32).max // 2


class Network(NamedTuple):
    """Nodes that emit a frame come first; junctions, which join units and emit nothing, follow them.

    No arc joins two junctions. The network holds no probabilities, so one serves every pass of a training.
    """

    states: Ints
    """(emitting nodes,) the topology's state."""
    first_arc: Ints
    """(nodes + 1,)"""
    targets: Ints
    """(arcs,) nodes."""
    kinds: Ints
    """(arcs,) the topology's arc. Its number of arcs stands for entering a pause, and one more for entering a word."""
    remaining: Ints
    """(nodes,) the fewest further frames that reach an end."""
    starts: Ints
    """(grammars,) junctions."""


def transcript(words: Sequence[str]) -> Grammar:
    """The grammar of one sentence."""
    return Grammar(tuple((i, i + 1, word) for i, word in enumerate(words)), frozenset({len(words)}))


def compile_network(topology: Topology, grammars: Sequence[Grammar]) -> Network:
    """Expand each grammar's words into states, with optional pauses: `sil` at its ends and `sp` between words."""
    index = {name: unit for unit, name in enumerate(topology.names)}
    copies: list[tuple[int, int]] = []  # a unit, and the junction after it
    entries: list[tuple[int, int, bool]] = []  # a junction, the copy that it leads into, and whether that is a word
    starts, finals, base = [], [], 0
    for grammar in grammars:
        # State q of the grammar has two junctions: 2q before its pause, and 2q + 1 after.
        arrivals = {target for _, target, _ in grammar.arcs}
        ends = grammar.finals | {0}
        between_words = arrivals & {source for source, _, _ in grammar.arcs}
        for pause, states in ((SILENCE, ends), (PAUSE, between_words)):
            for state in sorted(states):
                entries.append((base + 2 * state, len(copies), False))
                copies.append((index[pause], base + 2 * state + 1))
        for source, target, word in grammar.arcs:
            if word not in index:
                raise AvsrError(f'the model has no word "{word}"')
            entries += [(base + 2 * source + side, len(copies), True) for side in (0, 1)]
            copies.append((index[word], base + 2 * target))
        starts.append(base)
        finals += [base + 2 * state + side for state in grammar.finals for side in (0, 1)]
        base += 2 * max(arrivals | ends | {source for source, _, _ in grammar.arcs}) + 2
    return _expand(topology, np.array(copies), np.array(sorted(entries)), np.array(starts), np.array(finals), base)


def _expand(topology: Topology, copies: Ints, entries: Ints, starts: Ints, finals: Ints, junctions: int) -> Network:
    units, exits = copies.T
    states, copy_of_node = _ranges(topology.first_state, units)
    emitting = len(states)
    first_node = np.searchsorted(copy_of_node, np.arange(len(units)))
    kinds, sources = _ranges(np.searchsorted(topology.sources, np.arange(len(topology.densities) + 1)), states)
    inside = sources + topology.targets[kinds] - topology.sources[kinds]
    targets = np.where(topology.targets[kinds] == EXIT, emitting + exits[copy_of_node[sources]], inside)

    # Arcs in the order of the grammar, so that the frames remaining settle in two rounds however long it is.
    order = np.argsort(np.concatenate([exits[copy_of_node[sources]], exits[entries[:, 1]] - 0.5]), kind="stable")
    sources = np.concatenate([sources, emitting + entries[:, 0]])
    targets = np.concatenate([targets, first_node[entries[:, 1]]]).astype(np.uint32)
    kinds = np.concatenate([kinds, len(topology.sources) + entries[:, 2]])
    first_arc = np.searchsorted(sources, np.arange(emitting + junctions + 1)).astype(np.uint32)
    remaining = np.full(emitting + junctions, NEVER, np.int32)
    remaining[emitting + finals] = 0
    _count_remaining(sources[order], targets[order], emitting, remaining)
    return Network(states, first_arc, targets, kinds, remaining, emitting + starts)


def _ranges(bounds: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The chosen ranges of `bounds` end to end, and which choice each number came from."""
    sizes = np.diff(bounds)[chosen]
    owners = np.repeat(np.arange(len(chosen)), sizes)
    return np.arange(len(owners)) + (bounds[chosen] - np.cumsum(sizes) + sizes)[owners], owners


@inner_loop
def _count_remaining(sources: Ints, targets: Ints, emitting: int, remaining: Ints) -> None:
    changed = True
    while changed:
        changed = False
        for arc in range(len(sources) - 1, -1, -1):
            frames = remaining[targets[arc]] + (targets[arc] < emitting)
            if frames < remaining[sources[arc]]:
                remaining[sources[arc]] = frames
                changed = True


def arc_scores(topology: Topology, network: Network, penalty: float) -> Floats:
    """(arcs,) log probabilities, less `penalty` for each word entered."""
    return np.append(np.log(topology.probabilities), [0, -penalty])[network.kinds]


class Graph(NamedTuple):
    """What a kernel needs of a network, for one model and one batch."""

    emitting: int
    first_arc: Ints
    targets: Ints
    weights: Floats
    """(arcs,) in whichever domain the kernel works in."""
    remaining: Ints
    starts: Ints
    """(utterances,)"""
    bounds: Ints
    """(utterances + 1,) frames."""


def make_graph(network: Network, weights: Floats, bounds: Ints) -> Graph:
    """The network holds one grammar for all the utterances, or one for each."""
    return Graph(
        len(network.states),
        frozen(network.first_arc, np.uint32),
        frozen(network.targets, np.uint32),
        weights,
        frozen(network.remaining, np.int32),
        frozen(np.broadcast_to(network.starts, len(bounds) - 1), np.uint32),
        frozen(bounds, np.int64),
    )
