"""What is trained (a system) and how it is tested (a condition). Both are cache keys."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from avsr.corpus.lexicon import Lexicon
from avsr.recording import Source
from avsr.training.composition import Composition

VERSION = 4
"""Part of every cache key. Raise it when the same settings would give another model or other hypotheses."""

AUDIO_RATE = 100.0
DIGITS = frozenset("oh zero one two three four five six seven eight nine 0 1 2 3 4 5 6 7 8 9".split())  # noqa: SIM905

Features: TypeAlias = Literal["dct", "shape", "dct+shape"]
Fusion: TypeAlias = Literal["streams", "coupled", "hilda", "concat"]
WEIGHTED = ("streams", "coupled")
"""The fusions that keep a density, and so a weight, per stream."""


def is_sound(stream: str, sources: Mapping[str, Source]) -> bool:
    """Whether a stream's features are used as they are, and can segment the others."""
    return "audio" in (stream, sources[stream].kind)


@dataclass(frozen=True)
class Design:
    """The shape of the word models. Exactly one of the two numbers of states is set."""

    word_states: int | None
    phone_states: int | None
    gaussians: int

    def states(self, vocabulary: Collection[str], lexicon: Lexicon) -> dict[str, int]:
        """Each word's number of states. A word that the lexicon lacks counts its letters as phonemes."""
        return {
            word: self.word_states or (self.phone_states or 0) * len(lexicon.get(word, word)) for word in vocabulary
        }


def papers_design(vocabulary: Collection[str]) -> Design:
    """The multi-view paper's models for digits, and the coupled-HMM paper's for anything else."""
    return Design(9, None, 7) if DIGITS.issuperset(vocabulary) else Design(None, 4, 4)


@dataclass(frozen=True)
class System:
    train: Composition
    design: Design
    rate: float
    """Frames per second that the model runs at."""
    features: Features = "dct"
    N: int = 30
    """Values after the first LDA."""
    P: int = 40
    J: int = 2
    fusion: Fusion | None = None
    joint: bool = False
    """Whether the fused streams are re-estimated together."""
    drift: int = 0
    networks: int = 0
    """How many neural networks score each stream's states, in place of the Gaussians."""
    epochs: int = 30
    augment: bool = False
    """Whether the networks see each picture moved a little."""
    train_noise: bool = False
    """Whether the sound is trained on in white noise and babble."""
    teacher: "System | None" = None
    """The system whose alignment gives the LDA classes and the first segmentation. None is a flat start."""

    def essential(self, sources: Mapping[str, Source]) -> "System":
        """The same system, with the settings that make no difference to it at their defaults."""
        heard = [is_sound(stream, sources) for stream in self.train.streams]
        fusion = self.fusion if self.train.fused else None
        system = replace(
            self,
            fusion=fusion,
            joint=self.joint and fusion in WEIGHTED and not self.networks,
            drift=self.drift if fusion == "coupled" else 0,
            epochs=self.epochs if self.networks else System.epochs,
            augment=self.augment and self.networks > 0 and not all(heard),
            train_noise=self.train_noise and any(sources[stream].kind == "audio" for stream in self.train.streams),
        )
        if all(heard) and not fusion:  # sound has no LDA, and is taught by its own clean model
            clean = System(self.train, self.design, self.rate)
            taught = replace(system, features=clean.features, N=clean.N, P=clean.P, J=clean.J, teacher=clean)
            return taught if system.networks or system.train_noise else clean
        return system


@dataclass(frozen=True)
class Degradation:
    """What is done to the recordings before a test."""

    snr_db: float | None = None
    noise: str = "white"
    snr_swing: float = 0.0
    """How many dB the SNR goes above and below `snr_db` within an utterance."""
    delay_ms: float = 0.0
    """How much later than the sound the picture comes."""
    cover: float = 0.0
    """The share of each utterance in which the mouth is hidden."""
    mute: float = 0.0
    """The share in which the sound is cut."""
    camera: str | None = None
    """The stream that is read in place of the test's first view."""


@dataclass(frozen=True)
class Decoding:
    weights: tuple[float, ...] | None = None
    """One per stream of the model; None is equal weights."""
    equalise: bool = False
    penalty: float = 0.0
    reliability: bool = False
    """Whether the weights follow each stream's reliability."""
    adapt: bool = False
    """Whether features are adapted to each talker."""


@dataclass(frozen=True)
class Condition:
    test: Composition
    ridge: float = 1.0
    degradation: Degradation = field(default_factory=Degradation)
    decoding: Decoding = field(default_factory=Decoding)
    turns: bool = False
    """Whether frames in which the head has turned to another view are regressed to the model's."""


def usual_rate(streams: Collection[str], design: Design, rate: Callable[[str], float]) -> float:
    """The fastest stream's rate, or the audio's if there are more states than video frames could fill."""
    return AUDIO_RATE if design.phone_states else max(map(rate, streams))


def usual_teacher(design: Design, sources: Mapping[str, Source], rate: Callable[[str], float]) -> System:
    """The audio model. Without audio, a flat start on the first view, which then teaches itself twice."""
    stream = max(sources, key=lambda stream: is_sound(stream, sources))
    teacher = System(Composition.of(stream), design, usual_rate([stream], design, rate))
    for _ in range(0 if is_sound(stream, sources) else 2):
        teacher = replace(teacher, P=20, teacher=teacher)
    return teacher


def usual_penalty(rate: float) -> float:
    """The cost of a word. At the audio's rate words can be brief and frames are alike, which invites insertions."""
    return 40.0 if rate >= AUDIO_RATE / 2 else 0.0
