"""Beam-pruned forward-backward over a state network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.errors import AvsrError
from avsr.hmm.emissions import Batch, Scorer, make_scorer, score_nodes
from avsr.hmm.lanes import LANES
from avsr.hmm.mixtures import NEGLIGIBLE
from avsr.hmm.model import Hmm
from avsr.hmm.network import Graph, Network, arc_scores, make_graph
from avsr.jit import inlined, inner_loop

BEAM = 200.0
"""How far a node's log forward probability may fall behind the best before it is dropped."""
WIDEST_BEAM = 300.0
"""The recursions use scaled probabilities, and float64 must hold the ratio of two beams."""


@dataclass(frozen=True)
class Posteriors:
    """How frames are shared among states, as a list of the shares that are not negligible."""

    frames: Ints
    states: Ints
    shares: Floats
    arc_counts: Floats
    """(topology's arcs,) how often each is expected to be taken."""
    log_likelihoods: Floats
    """(utterances,) minus infinity where an utterance is too short for its transcript."""


class _Trellis(NamedTuple):
    """The surviving nodes of one utterance, step by step: junctions before a frame, then the nodes that emit it."""

    first: Ints
    """(2 frames + 2,) the first entry of each step."""
    nodes: Ints
    alphas: Floats
    gains: Floats
    """An entry's emission probability over its frame's scale; later that times its beta."""


class _Shares(NamedTuple):
    frames: Ints
    nodes: Ints
    shares: Floats


def forward_backward(
    hmm: Hmm, network: Network, batch: Batch, *, weights: Sequence[float] | None = None, beam: float = BEAM
) -> Posteriors:
    if not 0 < beam <= WIDEST_BEAM:
        raise AvsrError(f"beam={beam} must be above 0 and at most {WIDEST_BEAM}")
    graph = make_graph(network, np.exp(arc_scores(hmm.topology, network, 0)), batch.bounds)
    nodes, longest = len(network.remaining), int(np.diff(batch.bounds).max())
    per_frame = 64  # entries; pages that are never written to cost nothing
    while True:
        scorer = make_scorer(hmm.streams, hmm.topology.densities[network.states], batch, weights)
        room, shares = nodes + per_frame * 4 * longest, per_frame * (len(batch.features) + 4 * longest) + nodes
        trellis = _Trellis(np.empty(2 * longest + 2, np.int64), np.empty(room, np.uint32), *np.empty((2, room)))
        out = _Shares(np.empty(shares, np.uint32), np.empty(shares, np.uint32), np.empty(shares, np.float32))
        arc_counts, totals = np.zeros(len(network.targets)), np.full(len(batch), -np.inf)
        work = np.zeros(nodes), np.empty(nodes + 1, np.uint32), np.empty(nodes, np.float32)
        count = _each_utterance(graph, scorer, float(beam), trellis, *work, out, arc_counts, totals)
        if count >= 0:
            break
        per_frame *= 4
    by_kind = np.bincount(network.kinds, arc_counts, len(hmm.topology.sources) + 2)[:-2].astype(float)
    return Posteriors(out.frames[:count], network.states[out.nodes[:count]], out.shares[:count], by_kind, totals)


@inner_loop
def _each_utterance(
    graph: Graph,
    scorer: Scorer,
    beam: float,
    trellis: _Trellis,
    mass: Floats,
    reached: Ints,
    emissions: Floats,
    out: _Shares,
    arc_counts: Floats,
    totals: Floats,
) -> int:
    """Returns the number of shares written, or -1 if the trellis or `out` is too small."""
    count = 0
    for utterance in range(len(totals)):
        begin, end = graph.bounds[utterance], graph.bounds[utterance + 1]
        if end - begin >= max(graph.remaining[graph.starts[utterance]], 1):
            totals[utterance] = _forward(graph, scorer, utterance, beam, trellis, mass, reached, emissions)
            if totals[utterance] == np.inf or count + trellis.first[2 * (end - begin)] > len(out.shares):
                return -1
            count = _backward(graph, begin, end, trellis, mass, out, count, arc_counts)
    return count


@inlined
def _forward(
    graph: Graph,
    scorer: Scorer,
    utterance: int,
    beam: float,
    trellis: _Trellis,
    mass: Floats,
    reached: Ints,
    emissions: Floats,
) -> float:
    """Fill the trellis and return the log-likelihood, or infinity if it does not fit. Leaves `mass` zero."""
    emitting, first_arc, targets, probabilities, remaining = graph[:5]
    first, nodes, alphas, gains = trellis
    begin, end = graph.bounds[utterance], graph.bounds[utterance + 1]
    nodes[0], mass[graph.starts[utterance]] = graph.starts[utterance], 1
    first[0], size, count, total, ratio = 0, 1, 0, 0.0, np.exp(-beam)
    for frame in range(begin, end):
        step = 2 * (frame - begin)
        first[step + 1] = size
        for entry in range(np.uint64(first[step]), np.uint64(size)):
            junction = nodes[entry]
            alphas[entry], mass[junction] = mass[junction], 0
            for arc in range(first_arc[junction], first_arc[junction + 1]):
                reached[count] = targets[arc]
                count += mass[targets[arc]] == 0
                mass[targets[arc]] += alphas[entry] * probabilities[arc]
        if size + 2 * count > len(nodes):
            return np.inf

        score_nodes(scorer, reached[:count], frame, (frame - begin) % LANES, emissions)
        top = np.float32(-np.inf)
        for i in range(count):
            if remaining[reached[i]] >= end - frame:
                emissions[i] = -np.inf
            top = max(top, emissions[i])
        best, fresh = 0.0, gains[size:]
        for i in range(count):
            fresh[i] = np.exp(np.float64(emissions[i] - top))
            best = max(best, fresh[i] * mass[reached[i]])
        total += top + np.log(best)
        for i in range(count):
            node, gain, slot = reached[i], fresh[i] / best, np.uint64(size)
            nodes[slot], gains[slot], alphas[slot] = node, gain, gain * mass[node]
            size += alphas[slot] > ratio
            mass[node] = 0

        first[step + 2], count = size, 0
        for entry in range(np.uint64(first[step + 1]), np.uint64(first[step + 2])):
            for arc in range(first_arc[nodes[entry]], first_arc[nodes[entry] + 1]):
                target = targets[arc]
                if target < emitting:
                    reached[count] = target
                    count += mass[target] == 0
                elif mass[target] == 0:
                    nodes[size] = target
                    size += 1
                mass[target] += alphas[entry] * probabilities[arc]

    first[2 * (end - begin) + 1] = size
    last, finished = range(first[2 * (end - begin)], size), 0.0
    for entry in last:
        gains[entry] = remaining[nodes[entry]] == 0
        finished += gains[entry] * mass[nodes[entry]]
        mass[nodes[entry]] = 0
    for entry in last:
        gains[entry] /= finished
    for node in reached[:count]:
        mass[node] = 0
    return float(total + np.log(finished))


@inlined
def _backward(
    graph: Graph, begin: int, end: int, trellis: _Trellis, ahead: Floats, out: _Shares, count: int, arc_counts: Floats
) -> int:
    """Append one utterance's shares to `out`. `ahead` holds, per node, the scaled probability of what follows."""
    first_arc, targets, probabilities = graph.first_arc, graph.targets, graph.weights
    first, nodes, alphas, gains = trellis
    steps = 2 * (end - begin)
    for entry in range(first[steps], first[steps + 1]):
        ahead[nodes[entry]] = gains[entry]
    for step in range(steps - 1, 0, -1):
        entries, emits = range(np.uint64(first[step]), np.uint64(first[step + 1])), step % 2 == 1
        for entry in entries:
            node, beta = nodes[entry], 0.0
            arcs = range(first_arc[node], first_arc[node + 1])
            for arc in arcs:
                beta += probabilities[arc] * ahead[targets[arc]]
            gains[entry] = gains[entry] * beta if emits else beta
            if emits and alphas[entry] * beta > NEGLIGIBLE:
                out.frames[count], out.nodes[count], out.shares[count] = begin + step // 2, node, alphas[entry] * beta
                count += 1
                for arc in arcs:
                    arc_counts[arc] += alphas[entry] * probabilities[arc] * ahead[targets[arc]]
        if emits:
            for entry in range(np.uint64(first[step + 1]), np.uint64(first[min(step + 3, steps + 1)])):
                ahead[nodes[entry]] = 0
        for entry in entries:
            ahead[nodes[entry]] = gains[entry] if step > 1 else 0
    return count
