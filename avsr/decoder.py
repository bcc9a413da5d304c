"""From frames to words: a model, a grammar, and all that decides how each frame of each stream counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from avsr.arrays import Array, Floats, Ints
from avsr.corpus.grammar import Grammar
from avsr.features.affine import Affine
from avsr.fusion.reliability import Reliability
from avsr.fusion.weights import frame_weights
from avsr.hmm.emissions import Batch, log_likelihoods
from avsr.hmm.mixtures import Mixtures
from avsr.hmm.model import SILENCE_STATES, Hmm
from avsr.hmm.network import Network, compile_network
from avsr.hmm.viterbi import UNALIGNED, Hypothesis, align, decode
from avsr.neural.model import Encoder

FAINT = 0.01
"""Without reliability weights, any presence above this counts in full."""


@dataclass(frozen=True)
class Decoder:
    hmm: Hmm
    grammar: Grammar
    weights: tuple[float, ...]
    factors: tuple[float, ...]
    """What equalisation multiplies each stream's log-likelihoods by; ones without it."""
    penalty: float
    encoders: tuple[Encoder, ...] = ()
    """One per stream in a neural model, whose `hmm` scores their values."""
    gaussians: tuple[Mixtures, ...] = ()
    """Of a neural model's streams: the densities of the features themselves, which talkers are adapted to."""
    reliability: Reliability | None = None

    @property
    def feature_models(self) -> tuple[Mixtures, ...]:
        return self.gaussians or self.hmm.streams

    def __call__(self, batch: Batch) -> Sequence[Hypothesis]:
        return decode(self.hmm, self._network, self._weighted(batch), weights=self.factors, penalty=self.penalty)

    def densities(self, batch: Batch) -> Ints:
        """(frames, streams) each stream's density along the best path, or UNALIGNED."""
        states = align(self.hmm, self._network, self._weighted(batch), weights=self.factors)
        return np.where(states[:, None] == UNALIGNED, UNALIGNED, self.hmm.topology.densities[states])

    def is_speech(self, densities: Ints) -> Array:
        return np.asarray((densities != UNALIGNED) & (densities < len(self.hmm.streams[0].weights) - SILENCE_STATES))

    def streams(self, features: Floats) -> list[Floats]:
        """Each stream's columns of a batch's features."""
        return Hmm(self.hmm.topology, self.feature_models).split(features)

    def transformed(self, batch: Batch, transforms: Sequence[Sequence[Affine]]) -> Batch:
        """The batch with a transform applied to each stream of each utterance."""
        pairs = zip(transforms, batch.utterances(), strict=True)
        parts = [np.hstack([f(x) for f, x in zip(own, self.streams(frames), strict=True)]) for own, frames in pairs]
        return replace(batch, features=np.concatenate(parts))

    def encoded(self, batch: Batch) -> Batch:
        """What the HMM scores."""
        if not self.encoders:
            return batch
        streams = (zip(self.encoders, self.streams(frames), strict=True) for frames in batch.utterances())
        return replace(batch, features=np.concatenate([np.hstack([f(x) for f, x in own]) for own in streams]))

    def evidence(self, reliability: Reliability, batch: Batch, encoded: Batch) -> Iterator[tuple[Floats, list[Floats]]]:
        """For each utterance, the cues to its streams' reliability, and each stream's scores of every density."""
        for frames, values in zip(batch.utterances(), encoded.utterances(), strict=True):
            scores = list(map(log_likelihoods, self.hmm.streams, self.hmm.split(values)))
            yield reliability.cues(self.streams(frames), scores), scores

    @cached_property
    def _network(self) -> Network:
        return compile_network(self.hmm.topology, [self.grammar])

    def _weighted(self, batch: Batch) -> Batch:
        encoded = self.encoded(batch)
        if self.reliability:
            cues = np.concatenate([cues for cues, _ in self.evidence(self.reliability, batch, encoded)])
            presence = batch.presence * self.reliability(cues)
        else:
            presence = np.where(batch.presence > FAINT, 1, batch.presence)
        return replace(encoded, presence=frame_weights(self.weights, presence))
