"""A trained system: save it, load it, and transcribe recordings with it."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import fsspec

from avsr.adapting import ADAPTATION_PASSES, Transforms, adapted, talker_statistics
from avsr.archive import pack, unpack
from avsr.channels import Channel, Framing, Take
from avsr.decoder import Decoder
from avsr.errors import AvsrError, ClipError
from avsr.files import Location, exists
from avsr.front_end import extract
from avsr.recording import Source
from avsr.tracking.detectors.choice import load_detector

logger = logging.getLogger(__name__)

FILE = "recognizer.npz"
IN_MLFLOW_MODEL = "artifacts/recognizer"

Media: TypeAlias = Location | Mapping[str, Location]


@dataclass(frozen=True)
class Transcript:
    words: tuple[str, ...]
    times: tuple[tuple[float, float], ...]
    """Each word's start and end, in seconds from the start of the clip."""

    def __str__(self) -> str:
        return " ".join(self.words)


@dataclass(frozen=True)
class UsedDetector:
    """What found the faces in a stream's training clips, and so is to find them in new ones."""

    stream: str
    name: str
    key: str


@dataclass(frozen=True)
class Recognizer:
    channels: tuple[Channel, ...]
    rate: float
    decoder: Decoder
    snr_weights: tuple[tuple[float, tuple[float, ...]], ...] = ()
    """The stream weights that were chosen at each SNR in dB."""
    origin: str = ""
    """`synthetic` or `simulated`, if any of the training data was."""
    detectors: tuple[UsedDetector, ...] = ()
    too_short: tuple[str, ...] = ()
    """The training utterances that were too short to learn from."""

    @property
    def sources(self) -> dict[str, Source]:
        """The streams that it reads, and how."""
        used, sources = {detector.stream: detector.name for detector in self.detectors}, {}
        for channel in self.channels:
            for features in channel.inputs:
                stream, source = features.stream, features.source
                pinned = replace(source, detector=source.detector or used.get(stream))
                sources[stream] = replace(source, kind="auto") if features.turns else pinned
        return sources

    @classmethod
    def load(cls, folder: Location) -> "Recognizer":
        """Open a folder that `save` wrote, or the folder of a model that a sweep logged to MLflow."""
        for path in (f"{folder}/{FILE}", f"{folder}/{IN_MLFLOW_MODEL}/{FILE}"):
            if exists(path):
                with fsspec.open(path, expand=False) as file:
                    return unpack(cls, file.read(), path)
        raise AvsrError(f'"{folder}" is not a model: it has no {FILE}. `avsr train` and `avsr sweep` write one')

    def save(self, folder: Location) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, FILE).write_bytes(pack(self))

    def transcribe(self, media: Media, *, snr_db: float | None = None) -> Transcript:
        """Recognise one utterance, given as one file or as a file for each stream.

        One file gives the sound and the first view. If a stream is missing or unusable, a warning says so and the
        others decide. `snr_db` picks the stream weights that were chosen for the nearest SNR.
        """
        return self.transcribe_takes([self.read(media)], snr_db=snr_db)[0]

    def transcribe_takes(
        self, takes: Sequence[Take], *, snr_db: float | None = None, adapt: bool = False
    ) -> list[Transcript]:
        """Recognise what `read` gave. With `adapt` they count as one talker's, to whom the features are fitted."""
        decoder = self.decoder if snr_db is None else replace(self.decoder, weights=self.weights_at(snr_db))
        framing = Framing.of(self.rate, *self.channels)
        batch, talkers = framing.batch(takes), [""] * len(takes)
        transforms: Transforms = {}
        for _ in range(ADAPTATION_PASSES * adapt):
            transforms = talker_statistics(decoder, batch, talkers, transforms).transforms(decoder)
        transcripts = []
        for take, found in zip(takes, decoder(adapted(decoder, batch, talkers, transforms)), strict=True):
            if found.score == float("-inf"):
                logger.warning("%s is too short for any sentence of the grammar", take.id)
            start = float(framing.times(take)[0]) - 0.5 / self.rate
            times = ((max(start + word.start / self.rate, 0), start + word.end / self.rate) for word in found.words)
            transcripts.append(Transcript(found.text, tuple(times)))
        return transcripts

    def weights_at(self, snr_db: float) -> tuple[float, ...]:
        if not self.snr_weights:
            return self.decoder.weights
        snrs = [snr for snr, _ in self.snr_weights]
        snr_db = min(max(snr_db, min(snrs)), max(snrs))
        return min(self.snr_weights, key=lambda entry: abs(entry[0] - snr_db))[1]

    def read(self, media: Media) -> Take:
        """Track and analyse one utterance's files."""
        sources = self.sources
        if not isinstance(media, Mapping):
            views = [stream for stream, source in sources.items() if source.kind != "audio"]
            media = {stream: media for stream in sources if stream not in views[1:]}
        name, recordings, faults = ", ".join(map(str, dict.fromkeys(media.values()))), {}, []
        for stream, source in sources.items():
            self._check_detector(stream, source)
            try:
                if stream not in media:
                    raise ClipError(f'{name}: no "{stream}" file is given')
                recordings[stream] = extract(os.fspath(media[stream]), source)
            except ClipError as error:
                faults.append(str(error))
        if not recordings:
            raise ClipError("; ".join(dict.fromkeys(faults)))
        for fault in faults:
            logger.warning("%s; going on with %s", fault, " and ".join(recordings))
        return Take(recordings, name)

    def _check_detector(self, stream: str, source: Source) -> None:
        for detector in self.detectors:
            if (
                detector.stream == stream
                and source.detector
                and load_detector(source.detector, source.kind).key != detector.key
            ):
                raise AvsrError(
                    f'"{source.detector}" has changed since the model was trained with it; restore it or train again'
                )
