"""The stages that train a system's HMMs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from avsr.arrays import Array
from avsr.blocks import Blocks
from avsr.channels import Alignment, Framing, Take
from avsr.features.noise import WHITE, Noise, babble, recorded
from avsr.fusion.equalisation import equalising_factors, score_moments
from avsr.fusion.products import coupled, multi_stream
from avsr.hmm.baum_welch import Transcribed, grow, initial_model, reestimate
from avsr.hmm.flat_start import even_labels
from avsr.hmm.mixtures import Mixtures
from avsr.hmm.model import SILENCE_STATES, Hmm, Topology, whole_words
from avsr.hmm.network import compile_network, transcript
from avsr.hmm.viterbi import align
from avsr.neural.model import Encoder, as_gaussians
from avsr.neural.training import STEPS_PER_SECOND, Task, train_network
from avsr.training.composition import Composition
from avsr.training.degradation import vary
from avsr.training.examples import MOST_COPIES, MOST_FRAMES, make_examples, phone_classes
from avsr.training.projections import Projections, extras
from avsr.training.settings import WEIGHTED, System
from avsr.training.stages import kept, stage

FLAT_START_PASSES = 6
SEGMENTED_PASSES = 1
"""With one Gaussian, after a start from a teacher's alignment."""
FINAL_PASSES = 1
JOINT_PASSES = 2
BABBLE_POOL = 48
"""How many training utterances babble is drawn from."""


@dataclass(frozen=True)
class Trained:
    hmm: Hmm
    too_short: tuple[str, ...]
    """The training utterances that have fewer frames than their words have states."""
    encoders: tuple[Encoder, ...] = ()
    gaussians: tuple[Mixtures, ...] = ()
    """As in `Decoder`."""


class Trainer(Projections):
    """Trains on the training split and nothing else. It may be called from several threads at once."""

    @stage
    def model(self, system: System) -> Trained:
        if system.fusion in WEIGHTED:
            return self._fused(system)
        if system.networks:
            return self._neural(system)
        topology = whole_words(system.design.states(self.data.vocabulary, self.data.lexicon))
        blocks = self._transcribed(system, topology, self.training_takes(system, system.train.streams))
        hmm = initial_model(topology, blocks)
        hmm = reestimate(hmm, blocks, SEGMENTED_PASSES if system.teacher else FLAT_START_PASSES)
        hmm = reestimate(grow(hmm, blocks, system.design.gaussians), blocks, FINAL_PASSES)
        short = zip(self.data.ids("train"), chain.from_iterable(blocks.results(_too_short)), strict=True)
        return Trained(hmm, tuple(name for name, is_short in short if is_short))

    @stage
    def equalisation(self, system: System) -> tuple[float, ...]:
        framing, hmm = self.framing(system, system.train, "train"), self.model(system).hmm
        takes = self.data.takes("train", system.train.streams, extras(system.features))
        return equalising_factors(takes.total(lambda block: score_moments(hmm, framing.batch(block))))

    @kept(4)
    def noise(self, name: str) -> Noise:
        """`white`, `babble` of training utterances, or the user's recordings."""
        if name == "white":
            return WHITE
        if name != "babble":
            return recorded(self.data.noise_recordings(name))
        microphones = [stream for stream, source in self.data.sources.items() if source.kind == "audio"]
        pool = list(chain.from_iterable(self.data.takes("train", microphones, ["samples"]).results(_some_samples)))
        return babble(pool[:: max(1, len(pool) // BABBLE_POOL)])

    def training_noises(self) -> tuple[Noise, ...]:
        return self.noise("white"), self.noise("babble")

    def training_takes(self, system: System, streams: tuple[str, ...]) -> Blocks[list[Take]]:
        return self._aligned(system.teacher, streams, _bulky(system))

    @kept(8)
    def _aligned(self, teacher: System | None, streams: tuple[str, ...], bulky: tuple[str, ...]) -> Blocks[list[Take]]:
        if teacher is None:
            return self.data.takes("train", streams, bulky)
        takes = self.data.takes("train", {*streams, *teacher.train.streams}, bulky)
        framing = self.framing(teacher, teacher.train, "train")
        return takes.map(partial(_align, framing, self.model(teacher).hmm, streams)).held()

    def _fused(self, system: System) -> Trained:
        singles = (replace(system, train=Composition.of(stream)) for stream in system.train.streams)
        parts = [self.model(single.essential(self.data.sources)) for single in singles]
        models = [part.hmm for part in parts]
        hmm = coupled(models, drift=system.drift) if system.fusion == "coupled" else multi_stream(models)
        if system.joint:
            equal = [1 / len(models)] * len(models)
            takes = self.data.takes("train", system.train.streams, _bulky(system))
            hmm = reestimate(hmm, self._transcribed(system, hmm.topology, takes), JOINT_PASSES, weights=equal)
        too_short = tuple(dict.fromkeys(name for part in parts for name in part.too_short))
        return Trained(hmm, too_short, sum((p.encoders for p in parts), ()), sum((p.gaussians for p in parts), ()))

    def _neural(self, system: System) -> Trained:
        """Networks for the teacher's states, with the transitions of the system's Gaussian model."""
        base = self.model(replace(system, networks=0).essential(self.data.sources))
        framing = self.framing(system, system.train, "train")
        takes = self.training_takes(system, system.train.streams)
        room = MOST_FRAMES / takes.total(lambda block: sum(len(framing.times(take)) for take in block))
        copies = min(max(int(room), 1), MOST_COPIES) if system.augment or system.train_noise else 1
        phones = phone_classes(system.design.states(self.data.vocabulary, self.data.lexicon), self.data.lexicon)
        examples = takes.map(
            partial(make_examples, framing, self._vary(system), copies, room, len(phones) - SILENCE_STATES)
        )
        task = Task(phones, max(1, round(system.rate / STEPS_PER_SECOND)), system.epochs / copies)
        networks = examples.gathered([partial(train_network, task, seed) for seed in range(system.networks)])
        members, heads = zip(*networks, strict=True)
        encoder = Encoder(members, task.step)
        return Trained(Hmm(base.hmm.topology, (as_gaussians(heads),)), base.too_short, (encoder,), base.hmm.streams)

    def _vary(self, system: System) -> Callable[[int, list[Take]], list[Take]]:
        return partial(vary, self.training_noises() if system.train_noise else (), system.augment, self.data.sources)

    def _transcribed(self, system: System, topology: Topology, takes: Blocks[list[Take]]) -> Blocks[Transcribed]:
        framing, varied = self.framing(system, system.train, "train"), self._vary(system)
        return takes.map(lambda block: _transcribe(framing, topology, varied(0, block))).held()


def _bulky(system: System) -> tuple[str, ...]:
    return (*extras(system.features), *["samples"] * system.train_noise)


def _some_samples(takes: list[Take]) -> list[Array]:
    some = takes[:: max(1, len(takes) // BABBLE_POOL)]
    return [one.samples for take in some for one in take.recordings.values() if one.samples is not None]


def _transcribe(framing: Framing, topology: Topology, takes: list[Take]) -> Transcribed:
    network = compile_network(topology, [transcript(take.words) for take in takes])
    batch = framing.batch(takes)
    batch = replace(batch, presence=np.sign(batch.presence))
    if takes[0].alignment:
        return Transcribed(batch, network, framing.labels(takes))
    utterances = zip(takes, batch.utterances(), strict=True)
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
