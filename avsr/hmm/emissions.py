"""Scores of frames under the states that a search asks about.

A density is scored for sixteen frames at once, the first time that a live state names it in those frames. A state
lives for several frames, so little is wasted, and however many states share a density it is scored once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.errors import AvsrError
from avsr.hmm.lanes import LANES, Lanes, exp, larger, load, load_one, log, rows_of_lanes, spread, store
from avsr.hmm.mixtures import Mixtures
from avsr.jit import frozen, inlined, inner_loop

UNROLL = 4
"""Dimensions summed side by side, so that no addition waits for the one before."""
MODELS_KEPT = 2
"""How many models stay laid out for the kernels, for callers that come with one utterance at a time."""


@dataclass(frozen=True)
class Batch:
    """Utterances end to end, with their streams side by side."""

    features: Floats
    """(frames, dims of all streams) float32"""
    bounds: Ints
    """(utterances + 1,)"""
    presence: Floats
    """(frames, streams) multiplies the stream weights. A frame with zero is neither scored nor learnt from."""

    @classmethod
    def of(cls, utterances: Sequence[Floats], *, streams: int = 1) -> "Batch":
        """From (frames, dims) arrays in which every stream is always present."""
        features = np.concatenate(utterances).astype(np.float32)
        return cls(features, np.cumsum([0, *map(len, utterances)]), np.ones((len(features), streams), np.float32))

    def utterances(self) -> list[Floats]:
        return np.split(self.features, self.bounds[1:-1])

    def __len__(self) -> int:
        return len(self.bounds) - 1


class Scorer(NamedTuple):
    """A model and a batch laid out for the kernels, with the scores of the current tile of frames."""

    features: Floats
    weights: Floats
    """(frames, streams)"""
    densities: Ints
    """(nodes, streams) numbered through all streams."""
    layout: Ints
    """(streams, 5) first density, first parameter, components, first dimension, padded dimensions."""
    parameters: Floats
    """Per component: its log constant, then a scale and a shift per dimension."""
    tile: Floats
    """(streams + dims, LANES) the current frames' weights, then their features."""
    components: Floats
    """(most components, LANES) room to work in."""
    scores: Floats
    """(densities, LANES) weighted log-likelihoods."""
    scored_at: Ints
    """(densities,) the first frame of the tile that `scores` holds."""
    wanted: Ints
    """(densities + 1,) room to list those that have yet to be scored."""


def make_scorer(streams: Sequence[Mixtures], densities: Ints, batch: Batch, weights: Sequence[float] | None) -> Scorer:
    """`densities` is (nodes, streams): what each node of the network scores its frames with."""
    dims = [mixtures.dims for mixtures in streams]
    if (sum(dims), len(dims)) != (batch.features.shape[1], batch.presence.shape[1]):
        raise AvsrError(f"the model's streams have {dims} values per frame, the features {batch.features.shape[1]}")
    if weights is not None and len(weights) != len(dims):
        raise AvsrError(f"weights={tuple(weights)} needs one value for each of {len(dims)} streams")
    layout, parameters = _lay_out(*streams)
    first_density, components = layout.T[0], layout.T[2]
    count = sum(len(mixtures.weights) for mixtures in streams)
    return Scorer(
        frozen(batch.features, np.float32),
        np.multiply(batch.presence, 1 if weights is None else weights, dtype=np.float32, order="C"),
        (densities + first_density).astype(np.uint32, order="C"),
        layout,
        parameters,
        rows_of_lanes(len(dims) + sum(dims) + UNROLL),
        rows_of_lanes(components.max()),
        rows_of_lanes(count),
        np.full(count, -1),
        np.empty(count + 1, np.int64),
    )


@lru_cache(maxsize=MODELS_KEPT)
def _lay_out(*streams: Mixtures) -> tuple[Ints, Floats]:
    """A scorer's `layout` and `parameters`. For a large model this takes longer than searching one utterance."""
    packed = [_pack(mixtures) for mixtures in streams]
    layout = (
        np.cumsum([0, *map(len, packed[:-1])]),
        np.cumsum([0, *(table.size for table in packed[:-1])]),
        [table.shape[1] for table in packed],
        np.cumsum([len(streams), *(mixtures.dims for mixtures in streams[:-1])]),
        [table.shape[2] // 2 for table in packed],
    )
    return np.column_stack(layout), np.concatenate([table.ravel() for table in packed])


def _pack(mixtures: Mixtures) -> Floats:
    dims = mixtures.dims
    scales = np.sqrt(0.5 / mixtures.variances)
    table = np.zeros((*mixtures.weights.shape, 1 + 2 * (dims + -dims % UNROLL)), np.float32)
    table[..., 0] = mixtures.log_constants()
    table[..., 1 : 1 + 2 * dims : 2] = scales
    table[..., 2 : 2 + 2 * dims : 2] = -mixtures.means * scales
    return table


@inlined
def start_tile(scorer: Scorer, first: int) -> None:
    """Make frames `first` onward the current tile."""
    streams = scorer.weights.shape[1]
    for lane in range(min(LANES, len(scorer.features) - first)):
        weights, features = scorer.weights[first + lane], scorer.features[first + lane]
        for stream in range(streams):
            scorer.tile[stream, lane] = weights[stream]
        rows = scorer.tile[streams:]
        for d in range(len(features)):
            rows[d, lane] = features[d]


@inlined
def _gap(scorer: Scorer, row: int, at: int) -> Lanes:
    """One row of the tile less its mean, over √2 standard deviations."""
    return load(scorer.tile, row * LANES) * load_one(scorer.parameters, at) + load_one(scorer.parameters, at + 1)


@inlined
def score_density(scorer: Scorer, stream: int, density: int) -> None:
    """Fill in one density's weighted log-likelihoods for the current tile."""
    layout = scorer.layout[stream]
    components, first_row, dims = layout[2], layout[3], layout[4]
    at = layout[1] + (density - layout[0]) * components * (1 + 2 * dims)
    best = spread(-np.inf)
    for m in range(components):
        a = b = c = d = spread(0)
        constant = load_one(scorer.parameters, at)
        at += 1
        for row in range(first_row, first_row + dims, UNROLL):
            w, x = _gap(scorer, row, at), _gap(scorer, row + 1, at + 2)
            y, z = _gap(scorer, row + 2, at + 4), _gap(scorer, row + 3, at + 6)
            a, b, c, d = a + w * w, b + x * x, c + y * y, d + z * z
            at += 2 * UNROLL
        score = constant - ((a + b) + (c + d))
        store(scorer.components, m * LANES, score)
        best = larger(best, score)
    if components > 1:
        total = spread(0)
        for m in range(components):
            total = total + exp(load(scorer.components, m * LANES) - best)
        best = best + log(total)
    store(scorer.scores, density * LANES, best * load(scorer.tile, stream * LANES))


@inlined
def score_nodes(scorer: Scorer, nodes: Ints, frame: int, lane: int, out: Floats) -> None:
    """Write the weighted log-likelihood of `frame` under each of `nodes`. Frames must come in order, from lane 0."""
    first = frame - lane
    if lane == 0:
        start_tile(scorer, first)
    densities, scored_at, wanted = scorer.densities, scorer.scored_at, scorer.wanted
    out[: len(nodes)] = 0
    for stream in range(densities.shape[1]):
        if scorer.weights[frame, stream] != 0:
            count = 0
            for node in nodes:  # listed without a branch, which the processor would often guess wrong
                wanted[np.uint64(count)] = density = densities[node, stream]
                count += scored_at[density] != first
                scored_at[density] = first
            for i in range(count):
                score_density(scorer, stream, wanted[i])
            for i in range(len(nodes)):
                out[i] += scorer.scores[densities[nodes[i], stream], np.uint32(lane)]


def log_likelihoods(mixtures: Mixtures, features: Floats) -> Floats:
    """(frames, densities) log-likelihoods of every frame under every density."""
    scorer = make_scorer([mixtures], np.zeros((0, 1), int), Batch.of([features]), None)
    table = np.empty((len(features), len(mixtures.weights)), np.float32)
    _fill(scorer, table)
    return table


@inner_loop
def _fill(scorer: Scorer, table: Floats) -> None:
    for first in range(0, len(table), LANES):
        start_tile(scorer, first)
        for density in range(table.shape[1]):
            score_density(scorer, 0, density)
        for lane in range(min(LANES, len(table) - first)):
            for density in range(table.shape[1]):
                table[first + lane, density] = scorer.scores[density, lane]
