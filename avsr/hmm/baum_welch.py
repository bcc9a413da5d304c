"""Embedded Baum-Welch training: statistics per block, their sum, and the update."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.blocks import Blocks
from avsr.errors import AvsrError
from avsr.hmm import mixtures
from avsr.hmm.emissions import Batch
from avsr.hmm.forward_backward import Posteriors, forward_backward
from avsr.hmm.mixtures import MixtureStatistics
from avsr.hmm.model import Hmm, Topology
from avsr.hmm.network import Network
from avsr.hmm.viterbi import UNALIGNED

TRANSITION_PRIOR = 1.0
"""Frames' worth of a state's old transitions in its new ones, so that an unvisited state keeps them."""
TRANSITION_FLOOR = 1e-4
"""No arc closes, so that the shortest path through a word stays open."""
PASSES_PER_SIZE = 3
"""Re-estimations after each growth of the mixtures."""


@dataclass(frozen=True)
class Transcribed:
    """A block of training data."""

    batch: Batch
    network: Network
    """One transcript per utterance."""
    labels: Ints
    """(frames,) states, from a flat start or an earlier model's alignment."""


@dataclass(frozen=True)
class Statistics:
    streams: tuple[MixtureStatistics, ...]
    arc_counts: Floats
    log_likelihood: float
    """Of the utterances that are long enough for their transcripts."""

    def __add__(self, other: "Statistics") -> "Statistics":
        streams = tuple(a + b for a, b in zip(self.streams, other.streams, strict=True))
        return Statistics(streams, self.arc_counts + other.arc_counts, self.log_likelihood + other.log_likelihood)


def accumulate(hmm: Hmm, batch: Batch, posteriors: Posteriors) -> Statistics:
    streams = []
    for index, (stream, features) in enumerate(zip(hmm.streams, hmm.split(batch.features), strict=True)):
        shares = posteriors.shares * (batch.presence[posteriors.frames, index] > 0)
        densities = hmm.topology.densities[posteriors.states, index]
        streams.append(mixtures.accumulate(stream, features, posteriors.frames, densities, shares))
    scores = posteriors.log_likelihoods
    return Statistics(tuple(streams), posteriors.arc_counts, float(scores[np.isfinite(scores)].sum()))


def expect(hmm: Hmm, block: Transcribed, *, weights: Sequence[float] | None = None) -> Statistics:
    """The E step on one block."""
    return accumulate(hmm, block.batch, forward_backward(hmm, block.network, block.batch, weights=weights))


def expect_labels(hmm: Hmm, block: Transcribed) -> Statistics:
    """The E step with each frame held to its label."""
    labels = block.labels
    frames = np.flatnonzero(labels != UNALIGNED)
    no_arcs = np.zeros(len(hmm.topology.sources))
    return accumulate(hmm, block.batch, Posteriors(frames, labels[frames], np.ones(len(frames)), no_arcs, np.zeros(0)))


def maximise(hmm: Hmm, statistics: Statistics, *, shrinkage: float = mixtures.SHRINKAGE) -> Hmm:
    """The M step."""
    if not all(stream.counts.any() for stream in statistics.streams):
        raise AvsrError("there is nothing to train on: every utterance is blank or too short for its transcript")
    topology = hmm.topology
    counts = statistics.arc_counts + TRANSITION_PRIOR * topology.probabilities
    probabilities = np.maximum(counts / np.bincount(topology.sources, counts)[topology.sources], TRANSITION_FLOOR)
    pairs = zip(hmm.streams, statistics.streams, strict=True)
    streams = tuple(mixtures.update(old, new, shrinkage=shrinkage) for old, new in pairs)
    return Hmm(replace(topology, probabilities=probabilities), streams)


def initial_model(topology: Topology, blocks: Blocks[Transcribed]) -> Hmm:
    """One Gaussian per state: of the frames that carry its label, or of all the frames if there are none."""
    dims, *_ = blocks.results(lambda block: block.batch.features.shape[1])
    blank = Hmm(topology, (mixtures.unit_mixtures(int(topology.densities.max()) + 1, dims),))
    statistics = blocks.total(partial(expect_labels, blank))
    return maximise(Hmm(topology, (mixtures.flat_mixtures(statistics.streams[0]),)), statistics)


def reestimate(hmm: Hmm, blocks: Blocks[Transcribed], passes: int, *, weights: Sequence[float] | None = None) -> Hmm:
    for _ in range(passes):
        hmm = maximise(hmm, blocks.total(partial(expect, hmm, weights=weights)))
    return hmm


def grow(hmm: Hmm, blocks: Blocks[Transcribed], gaussians: int) -> Hmm:
    """Double the mixtures, re-estimating each time, until they have `gaussians` components."""
    while (size := hmm.streams[0].weights.shape[1]) < gaussians:
        streams = tuple(mixtures.split(stream, min(2 * size, gaussians)) for stream in hmm.streams)
        hmm = reestimate(replace(hmm, streams=streams), blocks, PASSES_PER_SIZE)
    return hmm
