"""From an utterance's recordings to the frames that a model's streams score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.errors import AvsrError
from avsr.features.affine import Affine
from avsr.features.shape import ShapeModel
from avsr.features.timing import resample, splice, timeline
from avsr.fusion.turns import Turns, visibility
from avsr.hmm.emissions import Batch
from avsr.hmm.viterbi import UNALIGNED
from avsr.recording import Recording, Source


@dataclass(frozen=True)
class Alignment:
    times: Floats
    states: Ints

    def at(self, times: Floats) -> Ints:
        """The state of the nearest frame."""
        if not len(self.times):
            return np.full(len(times), UNALIGNED)
        return self.states[np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times)]


@dataclass(frozen=True)
class Take:
    """One utterance. A stream that is missing or unusable has no recording."""

    recordings: Mapping[str, Recording]
    id: str = ""
    speaker: str = ""
    words: tuple[str, ...] = ()
    alignment: Alignment | None = None


@dataclass(frozen=True)
class StreamFeatures:
    """Section 4.3 of the multi-view paper: an LDA on each frame, a window of frames, and an LDA on the window.

    A step that is None is left out: audio has neither, and each is fitted on the output of those before it.
    """

    stream: str
    source: Source
    rate: float
    """The frames per second that the window counts in."""
    width: int
    """How many of the recording's own features are used: all, or none if the lip shape stands alone."""
    shape: ShapeModel | None = None
    static: Affine | None = None
    window: int = 0
    dynamic: Affine | None = None
    turns: Turns | None = None
    """For the frames, after the first LDA, in which the head has turned away from this view."""

    @property
    def dims(self) -> int:
        if self.dynamic:
            return len(self.dynamic.offset)
        plain = self.width + (self.shape.order if self.shape else 0)
        return (len(self.static.offset) if self.static else plain) * (2 * self.window + 1)

    def __call__(self, recording: Recording, times: Floats) -> Floats:
        """(times, dims). Frames with no confidence are bridged, so that they spoil no window."""
        if self.width not in (0, recording.features.shape[1]):
            raise AvsrError(f'"{self.stream}" has {recording.features.shape[1]} values per frame, not {self.width}')
        frames, own_times = recording.features[:, : self.width], recording.times
        if self.shape:
            assert recording.contours is not None
            frames = np.hstack([frames, self.shape(recording.contours, recording.confidence)])
        if self.static:
            frames = self.static(frames)
        if self.static and self.turns and self.turns.acts_on(recording):
            frames = self.turns(recording, frames - self.static.offset) + self.static.offset
        if (seen := self._confidence(recording) > 0).any() and not seen.all():
            frames, own_times = frames[seen], own_times[seen]
        if self.window:
            even = timeline([recording], self.rate)
            frames, own_times = splice(resample(frames, own_times, even), self.window), even
        return resample(self.dynamic(frames) if self.dynamic else frames, own_times, times)

    def presence(self, recording: Recording, times: Floats) -> Floats:
        """(times,) the recording's confidence, and zero more than a frame beyond its ends."""
        inside = (times >= recording.times[0] - 1 / self.rate) & (times <= recording.times[-1] + 1 / self.rate)
        return np.where(inside, np.interp(times, recording.times, self._confidence(recording)), 0)

    def _confidence(self, recording: Recording) -> Floats:
        return visibility(recording) if self.turns and self.turns.acts_on(recording) else recording.confidence


@dataclass(frozen=True)
class Channel:
    """What one stream of a model scores: one or more streams' features side by side, perhaps projected."""

    inputs: tuple[StreamFeatures, ...]
    projection: Affine | None = None
    """HiLDA over several views, or the regression of one view to another."""

    def __call__(self, take: Take, times: Floats) -> tuple[Floats, Floats]:
        """(times, dims) features and (times,) presence. An input that is absent reads as zeros, its mean."""
        parts, presence = [], np.zeros(len(times))
        for features in self.inputs:
            if recording := take.recordings.get(features.stream):
                parts.append(features(recording, times))
                presence = np.maximum(presence, features.presence(recording, times))
            else:
                parts.append(np.zeros((len(times), features.dims), np.float32))
        frames = np.hstack(parts)
        return self.projection(frames) if self.projection else frames, presence


@dataclass(frozen=True)
class Framing:
    """Which channels each utterance goes through, and at what rate."""

    rate: float
    options: tuple[tuple[Channel, ...], ...]
    choices: Mapping[str, int] | None = None
    """Each utterance's option, by id, where a composition gives more than one."""

    @classmethod
    def of(cls, rate: float, *channels: Channel) -> "Framing":
        return cls(rate, (channels,))

    def channels(self, take: Take) -> tuple[Channel, ...]:
        return self.options[self.choices[take.id] if self.choices else 0]

    def times(self, take: Take) -> Floats:
        streams = [features.stream for channel in self.channels(take) for features in channel.inputs]
        return timeline([take.recordings[stream] for stream in streams if stream in take.recordings], self.rate)

    def batch(self, takes: Sequence[Take]) -> Batch:
        features, presence = [], []
        for take in takes:
            times = self.times(take)
            frames, present = zip(*(channel(take, times) for channel in self.channels(take)), strict=True)
            features.append(np.hstack(frames))
            presence.append(np.column_stack(present))
        bounds = np.cumsum([0, *map(len, features)])
        return Batch(np.concatenate(features), bounds, np.concatenate(presence, dtype=np.float32))

    def labels(self, takes: Sequence[Take]) -> Ints:
        """(frames,) the aligned state of each frame of `batch(takes)`."""
        return np.concatenate([take.alignment.at(self.times(take)) for take in takes if take.alignment])
