"""The stages that train a system's HMMs."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from avsr.blocks import Blocks
from avsr.channels import Alignment, Framing, Take
from avsr.fusion.equalisation import equalising_factors, score_moments
from avsr.fusion.products import coupled, multi_stream
from avsr.hmm.baum_welch import Transcribed, grow, initial_model, reestimate
from avsr.hmm.flat_start import even_labels
from avsr.hmm.model import Hmm, Topology, whole_words
from avsr.hmm.network import compile_network, transcript
from avsr.hmm.viterbi import align
from avsr.training.composition import Composition
from avsr.training.projections import Projections, extras
from avsr.training.settings import WEIGHTED, Features, System
from avsr.training.stages import kept, stage

FLAT_START_PASSES = 6
SEGMENTED_PASSES = 1
"""With one Gaussian, after a start from a teacher's alignment."""
FINAL_PASSES = 1
JOINT_PASSES = 2


@dataclass(frozen=True)
class Trained:
    hmm: Hmm
    too_short: tuple[str, ...]
    """The training utterances that have fewer frames than their words have states."""


class Trainer(Projections):
    """Trains on the training split and nothing else. It may be called from several threads at once."""

    @stage
    def model(self, system: System) -> Trained:
        if system.fusion in WEIGHTED:
            return self._fused(system)
        topology = whole_words(system.design.states(self.data.vocabulary, self.data.lexicon))
        blocks = self._transcribed(system, topology)
        hmm = initial_model(topology, blocks)
        hmm = reestimate(hmm, blocks, SEGMENTED_PASSES if system.teacher else FLAT_START_PASSES)
        hmm = reestimate(grow(hmm, blocks, system.design.gaussians), blocks, FINAL_PASSES)
        short = zip(self.data.ids("train"), chain.from_iterable(blocks.results(_too_short)), strict=True)
        return Trained(hmm, tuple(name for name, is_short in short if is_short))

    @stage
    def equalisation(self, system: System) -> tuple[float, ...]:
        framing, hmm = self.framing(system, system.train, "train"), self.model(system).hmm
        takes = self.training_takes(system, system.train.streams)
        return equalising_factors(takes.total(lambda block: score_moments(hmm, framing.batch(block))))

    def training_takes(self, system: System, streams: tuple[str, ...]) -> Blocks[list[Take]]:
        return self._aligned(system.teacher, streams, system.features)

    @kept(8)
    def _aligned(self, teacher: System | None, streams: tuple[str, ...], features: Features) -> Blocks[list[Take]]:
        if teacher is None:
            return self.data.takes("train", streams, extras(features))
        takes = self.data.takes("train", {*streams, *teacher.train.streams}, extras(features))
        return takes.map(
            partial(_align, self.framing(teacher, teacher.train, "train"), self.model(teacher).hmm, streams)
        )

    def _fused(self, system: System) -> Trained:
        singles = (replace(system, train=Composition.of(stream)) for stream in system.train.streams)
        parts = [self.model(single.essential(self.data.sources)) for single in singles]
        models = [part.hmm for part in parts]
        hmm = coupled(models, drift=system.drift) if system.fusion == "coupled" else multi_stream(models)
        if system.joint:
            equal = [1 / len(models)] * len(models)
            hmm = reestimate(hmm, self._transcribed(system, hmm.topology), JOINT_PASSES, weights=equal)
        return Trained(hmm, tuple(dict.fromkeys(name for part in parts for name in part.too_short)))

    def _transcribed(self, system: System, topology: Topology) -> Blocks[Transcribed]:
        framing = self.framing(system, system.train, "train")
        return self.training_takes(system, system.train.streams).map(partial(_transcribe, framing, topology))


def _transcribe(framing: Framing, topology: Topology, takes: list[Take]) -> Transcribed:
    network = compile_network(topology, [transcript(take.words) for take in takes])
    batch = framing.batch(takes)
    batch = replace(batch, presence=np.sign(batch.presence))
    if takes[0].alignment:
        return Transcribed(batch, network, framing.labels(takes))
    utterances = zip(takes, np.split(batch.features, batch.bounds[1:-1]), strict=True)
    return Transcribed(batch, network, np.concatenate([even_labels(topology, take.words, x) for take, x in utterances]))


def _too_short(block: Transcribed) -> list[bool]:
    frames = np.diff(block.batch.bounds)
    return list((frames > 0) & (frames < block.network.remaining[block.network.starts]))


def _align(framing: Framing, hmm: Hmm, streams: tuple[str, ...], takes: list[Take]) -> list[Take]:
    batch = framing.batch(takes)
    path = align(hmm, compile_network(hmm.topology, [transcript(take.words) for take in takes]), batch)
    path[path == len(hmm.topology.densities) - 1] -= 2  # `sp` is the centre of `sil`
    states = np.split(path, batch.bounds[1:-1])
    return [
        replace(
            take,
            recordings={stream: recording for stream, recording in take.recordings.items() if stream in streams},
            alignment=Alignment(framing.times(take), own),
        )
        for take, own in zip(takes, states, strict=True)
    ]
