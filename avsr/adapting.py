"""Adapt to talkers without transcripts: recognise, fit fMLLR to what was recognised, and recognise again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from avsr.decoder import Decoder
from avsr.features.affine import Affine
from avsr.hmm.adaptation import AdaptationStatistics, fit_adaptation
from avsr.hmm.emissions import Batch

ADAPTATION_PASSES = 3

Transforms: TypeAlias = Mapping[str, Sequence[Affine]]
"""For each talker, one per stream."""


@dataclass(frozen=True)
class TalkerStatistics:
    """They add."""

    talkers: Mapping[str, Sequence[AdaptationStatistics]]

    def __add__(self, other: "TalkerStatistics") -> "TalkerStatistics":
        both = self.talkers.keys() & other.talkers.keys()
        sums = {name: [a + b for a, b in zip(self.talkers[name], other.talkers[name], strict=True)] for name in both}
        return TalkerStatistics({**self.talkers, **other.talkers, **sums})

    def transforms(self, decoder: Decoder) -> Transforms:
        return {name: list(map(fit_adaptation, own, decoder.feature_models)) for name, own in self.talkers.items()}


def adapted(decoder: Decoder, batch: Batch, speakers: Sequence[str], transforms: Transforms) -> Batch:
    return decoder.transformed(batch, [transforms[speaker] for speaker in speakers]) if transforms else batch


def talker_statistics(
    decoder: Decoder, batch: Batch, speakers: Sequence[str], transforms: Transforms
) -> TalkerStatistics:
    """Of the speech that is recognised with the transforms so far. Silence says little about a talker."""
    densities = decoder.densities(adapted(decoder, batch, speakers, transforms))
    usable = decoder.is_speech(densities) & (batch.presence > 0)
    owners = np.repeat(speakers, np.diff(batch.bounds))
    streams = list(zip(decoder.feature_models, decoder.streams(batch.features), densities.T, usable.T, strict=True))
    talkers = {}
    for name in dict.fromkeys(speakers):
        own = owners == name
        talkers[name] = [
            AdaptationStatistics.of(model, x[own & ok], labels[own & ok]) for model, x, labels, ok in streams
        ]
    return TalkerStatistics(talkers)
