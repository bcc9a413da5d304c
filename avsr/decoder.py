"""From frames to words: a model, a grammar, and how the streams are weighed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from avsr.corpus.grammar import Grammar
from avsr.fusion.weights import frame_weights
from avsr.hmm.emissions import Batch
from avsr.hmm.model import Hmm
from avsr.hmm.network import compile_network
from avsr.hmm.viterbi import Hypothesis, decode


@dataclass(frozen=True)
class Decoder:
    hmm: Hmm
    grammar: Grammar
    weights: tuple[float, ...]
    factors: tuple[float, ...]
    """What equalisation multiplies each stream's log-likelihoods by; ones without it."""
    penalty: float

    def __call__(self, batch: Batch) -> Sequence[Hypothesis]:
        weighted = replace(batch, presence=frame_weights(self.weights, np.sign(batch.presence)))
        network = compile_network(self.hmm.topology, [self.grammar])
        return decode(self.hmm, network, weighted, weights=self.factors, penalty=self.penalty)
