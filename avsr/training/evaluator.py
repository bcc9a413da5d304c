"""The stages that test trained systems. No transcript of a tested utterance is looked at."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from avsr.adapting import ADAPTATION_PASSES, TalkerStatistics, Transforms, adapted, talker_statistics
from avsr.blocks import Blocks
from avsr.channels import Take
from avsr.decoder import Decoder
from avsr.fusion.reliability import Reliability
from avsr.fusion.roi_regression import RoiPictures, roi_regression
from avsr.hmm.emissions import Batch
from avsr.recognizer import Recognizer
from avsr.training.degradation import degrade
from avsr.training.projections import extras
from avsr.training.settings import Condition, Decoding, Degradation, Features, System, is_sound
from avsr.training.stages import Shelf, kept, stage
from avsr.training.trainer import Trainer
from avsr.training.weighing import Weighing


@dataclass(frozen=True)
class Outcome:
    hypotheses: tuple[tuple[str, ...], ...]
    """In the order of the split's ids."""
    too_short: tuple[str, ...]
    """The training utterances that were too short to learn from."""


class Spoken(NamedTuple):
    batch: Batch
    speakers: list[str]


class Evaluator:
    def __init__(self, trainer: Trainer, shelf: Shelf) -> None:
        """`shelf` belongs to the tested splits as well as to the training data."""
        self.trainer, self.data, self.shelf = trainer, trainer.data, shelf

    @stage
    def outcome(self, system: System, condition: Condition, split: str) -> Outcome:
        decoder = self._decoder(system, condition.decoding)
        frames = system, replace(condition, decoding=Decoding()), split
        if decoder.encoders and condition.decoding.weights and not (condition.decoding.adapt or decoder.reliability):
            decoder, blocks = replace(decoder, encoders=()), self._encoded(*frames)
        else:
            blocks = self._batches(*frames)
        transforms: Transforms = {}
        for _ in range(ADAPTATION_PASSES * condition.decoding.adapt):
            transforms = blocks.total(partial(_statistics, decoder, transforms)).transforms(decoder)
        found = blocks.results(partial(_hypotheses, decoder, transforms))
        return Outcome(tuple(chain.from_iterable(found)), self.trainer.model(system).too_short)

    @stage
    def recognizer(self, system: System, condition: Condition) -> Recognizer:
        channels = self.trainer.framing(system, system.train, "train", condition.ridge, condition.turns).options[0]
        too_short = self.trainer.model(system).too_short
        return Recognizer(channels, system.rate, self._decoder(system, condition.decoding), too_short=too_short)

    @stage
    def reliability(self, system: System) -> Reliability:
        sources = {stream: self.data.sources[stream] for stream in system.train.streams}
        noises = self.trainer.training_noises() if any(one.kind == "audio" for one in sources.values()) else ()
        framing, decoder = self.trainer.framing(system, system.train, "heldout"), self._decoder(system, Decoding())
        takes = self.data.takes("heldout", sources, ("samples", *extras(system.features)))
        return Weighing(decoder, framing, sources, noises).fit(takes, self.data.ids("heldout"))

    @stage
    def roi_pictures(self, source: str, target: str, sizes: tuple[int, ...], ridges: tuple[float, ...]) -> RoiPictures:
        training, unseen = (self.data.takes(split, (source, target), ["rois"]) for split in ("train", "heldout"))
        return roi_regression(training, unseen, source, target, sizes=sizes, ridges=ridges)

    def _decoder(self, system: System, decoding: Decoding) -> Decoder:
        trained = self.trainer.model(system)
        streams = len(trained.hmm.streams)
        return Decoder(
            trained.hmm,
            self.data.grammar,
            decoding.weights or (1 / streams,) * streams,
            self.trainer.equalisation(system) if decoding.equalise else (1.0,) * streams,
            decoding.penalty,
            trained.encoders,
            trained.gaussians,
            self.reliability(system) if decoding.reliability else None,
        )

    @kept(4)
    def _batches(self, system: System, condition: Condition, split: str) -> Blocks[Spoken]:
        framing = self.trainer.framing(system, condition.test, split, condition.ridge, condition.turns)
        takes = self._takes(split, condition.test.streams, system.features, condition.degradation)
        return takes.map(lambda block: Spoken(framing.batch(block), [take.speaker for take in block])).held()

    @kept(2)
    def _encoded(self, system: System, condition: Condition, split: str) -> Blocks[Spoken]:
        """The networks' work, which a search over weights needs only once. It is ten times the size of the frames."""
        decoder = self._decoder(system, Decoding())
        blocks = self._batches(system, condition, split)
        return blocks.map(lambda one: one._replace(batch=decoder.encoded(one.batch))).held()

    @kept(32)
    def _takes(
        self, split: str, streams: tuple[str, ...], features: Features, degradation: Degradation
    ) -> Blocks[list[Take]]:
        if degradation == Degradation():
            return self.data.takes(split, streams, extras(features)).held()
        sources, columns = self.data.sources, {stream: stream for stream in streams}
        if degradation.camera:
            columns[next(stream for stream in streams if not is_sound(stream, sources))] = degradation.camera
        pictures = ["rois"] * bool(degradation.cover or degradation.camera)
        takes = self.data.takes(split, columns.values(), ("samples", *pictures, *extras(features)))
        spoil = partial(degrade, degradation, self.trainer.noise(degradation.noise), sources)
        return takes.map(lambda block: spoil([_renamed(take, columns) for take in block])).held()


def _renamed(take: Take, columns: dict[str, str]) -> Take:
    found = {stream: take.recordings[column] for stream, column in columns.items() if column in take.recordings}
    return replace(take, recordings=found)


def _statistics(decoder: Decoder, transforms: Transforms, block: Spoken) -> TalkerStatistics:
    return talker_statistics(decoder, *block, transforms)


def _hypotheses(decoder: Decoder, transforms: Transforms, block: Spoken) -> list[tuple[str, ...]]:
    return [hypothesis.text for hypothesis in decoder(adapted(decoder, *block, transforms))]
