"""The stages that test trained systems. No transcript of a tested utterance is looked at."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from avsr.arrays import Array
from avsr.blocks import Blocks
from avsr.channels import Take
from avsr.decoder import Decoder
from avsr.features.noise import WHITE, Noise, babble, recorded
from avsr.fusion.roi_regression import RoiPictures, roi_regression
from avsr.hmm.emissions import Batch
from avsr.recognizer import Recognizer
from avsr.training.degradation import degrade
from avsr.training.projections import extras
from avsr.training.settings import Condition, Decoding, Degradation, Features, System
from avsr.training.stages import Shelf, kept, stage
from avsr.training.trainer import Trainer

BABBLE_POOL = 48
"""How many training utterances babble is drawn from."""


@dataclass(frozen=True)
class Outcome:
    hypotheses: tuple[tuple[str, ...], ...]
    """In the order of the split's ids."""
    too_short: tuple[str, ...]
    """The training utterances that were too short to learn from."""


class Evaluator:
    def __init__(self, trainer: Trainer, shelf: Shelf) -> None:
        """`shelf` belongs to the tested splits as well as to the training data."""
        self.trainer, self.data, self.shelf = trainer, trainer.data, shelf

    @stage
    def outcome(self, system: System, condition: Condition, split: str) -> Outcome:
        decoder = self._decoder(system, condition.decoding)
        batches = self._batches(system, replace(condition, decoding=Decoding()), split)
        found = batches.results(lambda batch: [hypothesis.text for hypothesis in decoder(batch)])
        return Outcome(tuple(chain.from_iterable(found)), self.trainer.model(system).too_short)

    @stage
    def recognizer(self, system: System, decoding: Decoding) -> Recognizer:
        framing = self.trainer.framing(system, system.train, "train")
        too_short = self.trainer.model(system).too_short
        return Recognizer(framing.options[0], system.rate, self._decoder(system, decoding), too_short=too_short)

    @stage
    def roi_pictures(self, source: str, target: str, sizes: tuple[int, ...], ridges: tuple[float, ...]) -> RoiPictures:
        training, unseen = (self.data.takes(split, (source, target), ["rois"]) for split in ("train", "heldout"))
        return roi_regression(training, unseen, source, target, sizes=sizes, ridges=ridges)

    def _decoder(self, system: System, decoding: Decoding) -> Decoder:
        hmm = self.trainer.model(system).hmm
        streams = len(hmm.streams)
        factors = self.trainer.equalisation(system) if decoding.equalise else (1.0,) * streams
        return Decoder(hmm, self.data.grammar, decoding.weights or (1 / streams,) * streams, factors, decoding.penalty)

    @kept(8)
    def _batches(self, system: System, condition: Condition, split: str) -> Blocks[Batch]:
        framing = self.trainer.framing(system, condition.test, split, condition.ridge)
        return self._takes(split, condition.test.streams, system.features, condition.degradation).map(framing.batch)

    @kept(32)
    def _takes(
        self, split: str, streams: tuple[str, ...], features: Features, degradation: Degradation
    ) -> Blocks[list[Take]]:
        if degradation == Degradation():
            return self.data.takes(split, streams, extras(features))
        takes = self.data.takes(split, streams, ("samples", *extras(features)))
        return takes.map(partial(degrade, degradation, self._noise(degradation.noise), self.data.sources))

    @kept(4)
    def _noise(self, name: str) -> Noise:
        if name == "white":
            return WHITE
        if name != "babble":
            return recorded(self.data.noise_recordings(name))
        microphones = [stream for stream, source in self.data.sources.items() if source.kind == "audio"]
        pool = list(chain.from_iterable(self.data.takes("train", microphones, ["samples"]).results(_some_samples)))
        return babble(pool[:: max(1, len(pool) // BABBLE_POOL)])


def _some_samples(takes: list[Take]) -> list[Array]:
    some = takes[:: max(1, len(takes) // BABBLE_POOL)]
    return [one.samples for take in some for one in take.recordings.values() if one.samples is not None]
