"""The stages that fit each stream's features: the shape model, the LDAs and the regressions between views."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np

from avsr.arrays import Ints
from avsr.blocks import Blocks
from avsr.channels import Channel, Framing, StreamFeatures, Take
from avsr.errors import AvsrError
from avsr.features.affine import Affine
from avsr.features.lda import LdaStatistics, fit_lda
from avsr.features.shape import ShapeStatistics, fit_shape_model
from avsr.fusion.regression import Gram, fit_view_map
from avsr.fusion.turns import Turns
from avsr.hmm.model import SILENCE_STATES
from avsr.hmm.viterbi import UNALIGNED
from avsr.tracking.placement import FACE_VIEWS, YAW
from avsr.training.composition import Composition, Term
from avsr.training.dataset import Dataset
from avsr.training.settings import WEIGHTED, Features, System, is_sound
from avsr.training.stages import Shelf, stage
from avsr.training.turned_pairs import MOST_PAIRS, count_pairs, fit_pairs, make_pairs

FLAT_START_DIMS = 16
"""How many of a view's first features, with their slopes, stand in for LDA features before there is an alignment."""
LDA_TAKES = 24
"""Windows of frames are large, so their statistics are gathered from this many utterances at a time."""


class Projections(ABC):
    def __init__(self, data: Dataset, shelf: Shelf) -> None:
        self.data, self.shelf = data, shelf

    @abstractmethod
    def training_takes(self, system: System, streams: tuple[str, ...]) -> Blocks[list[Take]]:
        """The training split, aligned by the system's teacher."""

    def framing(
        self, system: System, composition: Composition, split: str, ridge: float = 1.0, turns: bool = False
    ) -> Framing:
        """How a split's utterances, composed as given, reach the system's model."""
        if system.train.fused:
            inputs = tuple(self.features(system, stream) for stream in system.train.streams)
            if system.fusion in WEIGHTED:
                return Framing.of(
                    system.rate, *(self._channel(system, term, ridge, turns) for term in system.train.terms)
                )
            return Framing.of(system.rate, Channel(inputs, self.hilda(system) if system.fusion == "hilda" else None))
        options = tuple((self._channel(system, term, ridge, turns),) for term in composition.terms)
        return Framing(system.rate, options, composition.choices(self.data.ids(split)) if len(options) > 1 else None)

    def features(self, system: System, stream: str) -> StreamFeatures:
        if is_sound(stream, self.data.sources):
            return self.plain_features(stream, "dct")
        if system.teacher is None:
            return _with_slopes(self.plain_features(stream, system.features))
        features = self.windowed_features(_of_view(system, stream, P=0))
        assert features.dynamic is not None
        return replace(features, dynamic=_first(features.dynamic, system))

    @stage
    def plain_features(self, stream: str, kind: Features) -> StreamFeatures:
        takes = self.data.takes("train", [stream], extras(kind))
        rate, widths = self.data.rate(stream), self.data.widths(stream)
        if len(widths) != 1:
            raise AvsrError(f'"{stream}" needs one feature size in the training split, and has {sorted(widths)}')
        shape = fit_shape_model(takes.total(partial(_shape_statistics, stream))) if "shape" in kind else None
        width = widths.pop() if "dct" in kind else 0
        return StreamFeatures(stream, self.data.sources[stream], rate, width, shape)

    @stage
    def static_features(self, system: System) -> StreamFeatures:
        features = self.plain_features(system.train.streams[0], system.features)
        return replace(features, static=self._lda(system, features).first(system.N))

    @stage
    def windowed_features(self, system: System) -> StreamFeatures:
        """With every direction of the second LDA, so that one eigenproblem serves every P."""
        features = replace(self.static_features(replace(system, J=0)), window=system.J)
        return replace(features, dynamic=self._lda(system, features))

    @stage
    def hilda(self, system: System) -> Affine:
        return _first(self._lda(system, *(self.features(system, stream) for stream in system.train.streams)), system)

    @stage
    def gram(self, system: System, source: str) -> Gram:
        """Of `source` against the system's one view."""
        streams = (source, *system.train.streams)
        framing = Framing.of(system.rate, *(Channel((self.features(system, stream),)) for stream in streams))
        return self.data.takes("train", streams, extras(system.features)).total(partial(_gram, framing))

    @stage
    def turns(self, system: System) -> Turns:
        """From what every camera shows to the first LDA's values of the system's one view."""
        features = self.static_features(system)
        cameras = [name for name, source in self.data.sources.items() if source.kind in FACE_VIEWS]
        streams = {features.stream, *(name for name in cameras if name not in self.data.mirrors)}
        share = MOST_PAIRS / self.data.takes("train", streams).total(count_pairs)
        takes = self.data.takes("train", streams, ("rois", *extras(system.features)))
        (regressor,) = takes.map(partial(make_pairs, features, share)).gathered([fit_pairs])
        return Turns(YAW[features.source.kind], regressor)

    def _channel(self, system: System, term: Term, ridge: float, turns: bool) -> Channel:
        if not term.mapped:
            features = self.features(system, term.stream)
            if turns and features.source.kind in YAW:
                features = replace(features, turns=self.turns(replace(_of_view(system, term.stream, P=0), J=0)))
            return Channel((features,))
        # The target is the other view that the system knows best, or else the corpus's first other view.
        known = [other.stream for other in sorted(system.train.terms, key=lambda other: -other.share)]
        views = [stream for stream in self.data.sources if not is_sound(stream, self.data.sources)]
        target = next(stream for stream in known + views if stream != term.stream)
        view_map = fit_view_map(self.gram(_of_view(system, target, system.P), term.stream), ridge=ridge)
        return Channel((self.features(system, term.stream),), view_map)

    def _lda(self, system: System, *inputs: StreamFeatures) -> Affine:
        classes = SILENCE_STATES + sum(system.design.states(self.data.vocabulary, self.data.lexicon).values())
        takes = self.training_takes(system, tuple(features.stream for features in inputs))
        return fit_lda(takes.total(partial(_lda_statistics, Framing.of(system.rate, Channel(inputs)), classes)))


def extras(features: Features) -> tuple[str, ...]:
    """The bulky fields of a recording that a kind of features is made from."""
    return ("contours",) if "shape" in features else ()


def _of_view(system: System, stream: str, P: int) -> System:
    """Just the settings that one view's features depend on, so that systems share them."""
    view = Composition.of(stream)
    return System(view, system.design, system.rate, system.features, system.N, P, system.J, teacher=system.teacher)


def _first(lda: Affine, system: System) -> Affine:
    if len(lda.offset) < system.P:
        raise AvsrError(f"P = {system.P} is more than the {len(lda.offset)} values that LDA has with J = {system.J}")
    return lda.first(system.P)


def _with_slopes(features: StreamFeatures) -> StreamFeatures:
    kept = np.eye(features.dims)[:, :FLAT_START_DIMS]
    matrix = np.kron([[0, -2], [0, -1], [1, 0], [0, 1], [0, 2]], kept)
    return replace(features, window=2, dynamic=Affine.of(matrix, np.zeros(matrix.shape[1])))


def _shape_statistics(stream: str, takes: list[Take]) -> ShapeStatistics:
    return ShapeStatistics.of([take.recordings[stream] for take in takes if stream in take.recordings])


def _lda_statistics(framing: Framing, classes: int, takes: list[Take]) -> LdaStatistics:
    def of(some: list[Take]) -> LdaStatistics:
        batch, labels = framing.batch(some), framing.labels(some)
        usable: Ints = np.flatnonzero((labels != UNALIGNED) & (batch.presence[:, 0] > 0))
        return LdaStatistics.of(batch.features[usable], labels[usable], classes)

    return reduce(add, (of(takes[start : start + LDA_TAKES]) for start in range(0, len(takes), LDA_TAKES)))


def _gram(framing: Framing, takes: list[Take]) -> Gram:
    batch = framing.batch(takes)
    source, target = np.hsplit(batch.features[batch.presence.all(axis=1)], 2)
    return Gram.of(source, target)
