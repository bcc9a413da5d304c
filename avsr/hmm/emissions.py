"""Scores of frames under the states that a search asks about.

A density is scored for sixteen frames at once, the first time that a live state names it in those frames. A state
lives for several frames, so little is wasted, and however many states share a density it is scored once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.errors import AvsrError
from avsr.hmm.lanes import LANES, exp, larger, load, log, spread, store
from avsr.hmm.mixtures import Mixtures
from avsr.jit import frozen, inner_loop

UNROLL = 4
"""Dimensions summed side by side, so that no addition waits for the one before."""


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


def make_scorer(streams: Sequence[Mixtures], densities: Ints, batch: Batch, weights: Sequence[float] | None) -> Scorer:
    """`densities` is (nodes, streams): what each node of the network scores its frames with."""
    dims = [mixtures.dims for mixtures in streams]
    if (sum(dims), len(dims)) != (batch.features.shape[1], batch.presence.shape[1]):
        raise AvsrError(f"the model's streams have {dims} values per frame, the features {batch.features.shape[1]}")
    if weights is not None and len(weights) != len(dims):
        raise AvsrError(f"weights={tuple(weights)} needs one value for each of {len(dims)} streams")
    packed = [_pack(mixtures) for mixtures in streams]
    first_density = np.cumsum([0, *map(len, packed)])
    components = [table.shape[1] for table in packed]
    layout = (
        first_density[:-1],
        np.cumsum([0, *(table.size for table in packed[:-1])]),
        components,
        np.cumsum([len(dims), *dims[:-1]]),
        [table.shape[2] // 2 for table in packed],
    )
    return Scorer(
        frozen(batch.features, np.float32),
        batch.presence.astype(np.float32) * np.array(1 if weights is None else weights, np.float32),
        (densities + first_density[:-1]).astype(np.uint32, order="C"),
        np.column_stack(layout),
        np.concatenate([table.ravel() for table in packed]),
        np.zeros((len(dims) + sum(dims) + UNROLL, LANES), np.float32),
        np.empty((max(components), LANES), np.float32),
        np.empty((first_density[-1], LANES), np.float32),
        np.full(first_density[-1], -1),
    )


def _pack(mixtures: Mixtures) -> Floats:
    dims = mixtures.dims
    scales = np.sqrt(0.5 / mixtures.variances)
    table = np.zeros((*mixtures.weights.shape, 1 + 2 * (dims + -dims % UNROLL)), np.float32)
    table[..., 0] = mixtures.log_constants()
    table[..., 1 : 1 + 2 * dims : 2] = scales
    table[..., 2 : 2 + 2 * dims : 2] = -mixtures.means * scales
    return table


@inner_loop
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


@inner_loop
def score_density(scorer: Scorer, stream: int, density: int, first: int) -> None:
    """Fill in one density's weighted log-likelihoods for the tile that starts at frame `first`."""
    layout, tile = scorer.layout[stream], scorer.tile
    components, row, dims = layout[2], layout[3], layout[4]
    at = layout[1] + (np.int64(density) - layout[0]) * components * (1 + 2 * dims)
    best = spread(-np.inf)
    for m in range(components):
        a = b = c = d = spread(0)
        constant = scorer.parameters[np.uint64(at)]
        at += 1
        for dim in range(row, row + dims, UNROLL):
            p = scorer.parameters[np.uint64(at) :]
            w = load(tile, dim * LANES) * spread(p[0]) + spread(p[1])
            x = load(tile, (dim + 1) * LANES) * spread(p[2]) + spread(p[3])
            y = load(tile, (dim + 2) * LANES) * spread(p[4]) + spread(p[5])
            z = load(tile, (dim + 3) * LANES) * spread(p[6]) + spread(p[7])
            a, b, c, d = a + w * w, b + x * x, c + y * y, d + z * z
            at += 2 * UNROLL
        score = spread(constant) - ((a + b) + (c + d))
        store(scorer.components, m * LANES, score)
        best = larger(best, score)
    if components > 1:
        total = spread(0)
        for m in range(components):
            total = total + exp(load(scorer.components, m * LANES) - best)
        best = best + log(total)
    store(scorer.scores, np.int64(density) * LANES, best * load(tile, stream * LANES))
    scorer.scored_at[density] = first


@inner_loop
def score_nodes(scorer: Scorer, nodes: Ints, frame: int, lane: int, out: Floats) -> None:
    """Write the weighted log-likelihood of `frame` under each of `nodes`. Frames must come in order, from lane 0."""
    first = frame - lane
    if lane == 0:
        start_tile(scorer, first)
    densities, scores, scored_at = scorer.densities, scorer.scores, scorer.scored_at
    out[: len(nodes)] = 0
    for stream in range(densities.shape[1]):
        if scorer.weights[frame, stream] != 0:
            for i in range(len(nodes)):
                density = densities[nodes[i], stream]
                if scored_at[density] != first:
                    score_density(scorer, stream, density, first)
                out[i] += scores[density, np.uint32(lane)]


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
            score_density(scorer, 0, np.uint32(density), first)
        for lane in range(min(LANES, len(table) - first)):
            for density in range(table.shape[1]):
                table[first + lane, density] = scorer.scores[density, lane]
