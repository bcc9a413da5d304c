"""Beam Viterbi search: decoding over a grammar, and forced alignment over a transcript."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.hmm.emissions import Batch, Scorer, make_scorer, score_nodes
from avsr.hmm.lanes import LANES
from avsr.hmm.model import PAUSE, SILENCE, Hmm
from avsr.hmm.network import Graph, Network, arc_scores, make_graph
from avsr.jit import inner_loop

BEAM = 500.0
"""How far a path's log score may fall behind the best before it is dropped."""
UNALIGNED = -1


class Word(NamedTuple):
    text: str
    start: int
    end: int
    """One past its last frame, counted from the start of the utterance."""


@dataclass(frozen=True)
class Hypothesis:
    words: tuple[Word, ...]
    score: float
    """Minus infinity where the utterance is too short for any sentence."""

    @property
    def text(self) -> tuple[str, ...]:
        return tuple(word.text for word in self.words)


def decode(
    hmm: Hmm,
    network: Network,
    batch: Batch,
    *,
    weights: Sequence[float] | None = None,
    penalty: float = 0.0,
    beam: float = BEAM,
) -> list[Hypothesis]:
    """The best sentence for each utterance. `penalty` is taken off the log score for each word."""
    path, scores = _best_paths(hmm, network, batch, weights, penalty, beam, every_frame=False)
    names = hmm.topology.names
    lasts = np.flatnonzero(path != UNALIGNED)
    units = np.searchsorted(hmm.topology.first_state, network.states[path[lasts]], side="right") - 1
    origins = batch.bounds[np.searchsorted(batch.bounds, lasts, side="right") - 1]
    starts, ends = np.maximum(np.append(0, lasts + 1)[:-1] - origins, 0), lasts + 1 - origins
    spoken = (units != names.index(SILENCE)) & (units != names.index(PAUSE))
    texts = [names[unit] for unit in units[spoken].tolist()]
    words = tuple(map(Word, texts, starts[spoken].tolist(), ends[spoken].tolist()))
    cuts = pairwise(np.searchsorted(lasts[spoken], batch.bounds).tolist())
    return [Hypothesis(words[first:end], score) for (first, end), score in zip(cuts, scores.tolist(), strict=True)]


def align(
    hmm: Hmm, network: Network, batch: Batch, *, weights: Sequence[float] | None = None, beam: float = BEAM
) -> Ints:
    """(frames,) the state of each frame on the best path, or UNALIGNED where an utterance is too short to have one."""
    path, _ = _best_paths(hmm, network, batch, weights, 0.0, beam, every_frame=True)
    return np.where(path == UNALIGNED, UNALIGNED, network.states[path])


class _Tokens(NamedTuple):
    """The best path so far into each node."""

    scores: Floats
    """(nodes,) minus infinity where there is none."""
    histories: Ints
    """(nodes,) its latest row of the history."""
    reached: Ints
    """The emitting nodes that have a token, then room for one more."""
    junctions: Ints
    """Likewise for junctions."""


def _no_tokens(nodes: int) -> _Tokens:
    return _Tokens(np.full(nodes, -np.inf, np.float32), np.empty(nodes, np.int32), *np.empty((2, nodes + 1), np.uint32))


def _best_paths(
    hmm: Hmm,
    network: Network,
    batch: Batch,
    weights: Sequence[float] | None,
    penalty: float,
    beam: float,
    *,
    every_frame: bool,
) -> tuple[Ints, Floats]:
    """The best path's node at every frame, or only at the last frame of each unit, and its score per utterance."""
    graph = make_graph(network, arc_scores(hmm.topology, network, penalty).astype(np.float32), batch.bounds)
    scorer = make_scorer(hmm.streams, hmm.topology.densities[network.states], batch, weights)
    nodes = len(network.remaining)
    path, totals = np.full(len(batch.features), UNALIGNED, np.int32), np.full(len(batch), -np.inf)
    done, rows = 0, nodes + 16 * int(np.diff(batch.bounds).max())
    while done < len(batch):
        history = np.empty((rows, 3), np.int32)
        done = _search(
            graph, scorer, float(beam), every_frame, done, _no_tokens(nodes), _no_tokens(nodes), history, path, totals
        )
        rows *= 4
    return path, totals


@inner_loop
def _search(
    graph: Graph,
    scorer: Scorer,
    beam: float,
    every_frame: bool,
    first_utterance: int,
    tokens: _Tokens,
    live: _Tokens,
    history: Ints,
    path: Ints,
    totals: Floats,
) -> int:
    """Token passing. Returns how many utterances are done, which is not all if `history` is too small.

    A row of the history is a node, the frame at which the path was in it, and the row before. A token that could no
    longer reach an end in the frames that are left is dropped before the beam applies, so a search never dies out.
    """
    emitting, first_arc, targets, arc_weights, remaining = graph[:5]
    scores, histories, reached, junctions = tokens
    for utterance in range(first_utterance, len(totals)):
        begin, end = graph.bounds[utterance], graph.bounds[utterance + 1]
        start = graph.starts[utterance]
        if end - begin < max(remaining[start], 1):
            continue
        scores[start], histories[start], junctions[0] = 0, -1, start
        count, waiting, rows, total = 0, 1, 0, 0.0
        for frame in range(begin, end):
            for junction in junctions[:waiting]:
                for arc in range(first_arc[junction], first_arc[junction + 1]):
                    target, score = targets[arc], scores[junction] + arc_weights[arc]
                    reached[count] = target
                    count += scores[target] == -np.inf
                    if score > scores[target]:
                        scores[target], histories[target] = score, histories[junction]
                scores[junction] = -np.inf

            score_nodes(scorer, reached[:count], frame, (frame - begin) % LANES, live.scores)
            best = np.float32(-np.inf)
            for i in range(count):
                node = reached[i]
                live.scores[i] = live.scores[i] + scores[node] if remaining[node] < end - frame else -np.inf
                best = max(best, live.scores[i])
            alive = 0
            for i in range(count):
                node, score = reached[i], live.scores[i] - best
                live.reached[alive], live.scores[alive], live.histories[alive] = node, score, histories[node]
                alive += score > -beam
                scores[node] = -np.inf
            total += float(best)

            if rows + alive > len(history):
                return utterance
            count = waiting = 0
            for i in range(alive):
                node, row = live.reached[i], live.histories[i]
                if every_frame:
                    history[rows, 0], history[rows, 1], history[rows, 2] = node, frame, row
                    row, rows = np.int32(rows), rows + 1
                for arc in range(first_arc[node], first_arc[node + 1]):
                    target, score = targets[arc], live.scores[i] + arc_weights[arc]
                    old = scores[target]
                    if target < emitting:
                        reached[count] = target
                        count += old == -np.inf
                        histories[target] = row if score > old else histories[target]
                        scores[target] = max(score, old)
                    elif score > old:
                        if old == -np.inf:
                            junctions[waiting] = target
                            waiting += 1
                        scores[target], histories[target] = score, row
                        if not every_frame:
                            history[rows, 0], history[rows, 1], history[rows, 2] = node, frame, row
                            histories[target] = rows
                            rows += 1

        row = -1
        for junction in junctions[:waiting]:
            if remaining[junction] == 0 and total + scores[junction] > totals[utterance]:
                totals[utterance], row = total + scores[junction], histories[junction]
            scores[junction] = -np.inf
        for node in reached[:count]:
            scores[node] = -np.inf
        while row >= 0:
            path[history[row, 1]] = history[row, 0]
            row = history[row, 2]
    return len(totals)
