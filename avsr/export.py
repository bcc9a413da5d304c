"""Write a corpus's features and labels, or a model, for HTK and Kaldi."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from avsr.arrays import Floats
from avsr.blocks import CORES
from avsr.channels import Framing, Take
from avsr.corpus.manifest import Corpus, Utterance
from avsr.corpus.splits import SPLITS
from avsr.errors import AvsrError, ClipError
from avsr.features.timing import resample, timeline
from avsr.files import absolute
from avsr.formats.htk import write_htk
from avsr.formats.kaldi import write_data_folder
from avsr.formats.mlf import format_mlf, quote
from avsr.formats.mmf import format_mmf
from avsr.front_end import extract
from avsr.hmm.model import PAUSE, SILENCE
from avsr.recognizer import Recognizer
from avsr.recording import Source

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Features:
    """Which frames to write for each utterance."""

    sources: Mapping[str, Source]
    rate: float
    frames: Callable[[Take], Floats]

    @classmethod
    def of_stream(cls, name: str, kind: str, rate: float) -> "Features":
        """The front end's own output, brought to an even rate by timestamp."""

        def frames(take: Take) -> Floats:
            recording = take.recordings[name]
            return resample(recording.features, recording.times, timeline([recording], rate))

        return cls({name: Source(kind)}, rate, frames)

    @classmethod
    def of_model(cls, recognizer: Recognizer) -> "Features":
        """What the model's Gaussians or networks are given: after its projections, with its streams side by side."""
        framing = Framing.of(recognizer.rate, *recognizer.channels)
        return cls(recognizer.sources, recognizer.rate, lambda take: framing.batch([take]).features)


def export_model(recognizer: Recognizer, folder: Path) -> None:
    """Write `hmmdefs`, `hmmlist` and `dict`."""
    decoder = recognizer.decoder
    if decoder.encoders:
        raise AvsrError("this model scores with neural networks, which HTK cannot read; train with --recipe paper")
    names = decoder.hmm.topology.names
    entries = [f"{quote(name)} {quote(name)} {PAUSE}" for name in sorted(set(names) - {PAUSE, SILENCE})]
    folder.mkdir(parents=True, exist_ok=True)
    weights = np.multiply(decoder.weights, decoder.factors).tolist()
    (folder / "hmmdefs").write_text(format_mmf(decoder.hmm, weights), encoding="utf-8")
    _write_lines(folder / "hmmlist", map(quote, names))
    _write_lines(folder / "dict", [*entries, f"{SILENCE} [] {SILENCE}"])


def export_htk(corpus: Corpus, features: Features, folder: Path) -> int:
    """Write `features/ID.htk`, `words.mlf` and a script file for each split. Returns the number of utterances."""
    (folder / "features").mkdir(parents=True, exist_ok=True)
    written: dict[str, Utterance] = {}
    for row, frames in _extracted(_with_plain_names(corpus), features):
        path = absolute(folder / "features" / f"{row.id}.htk")
        write_htk(Path(path), frames, features.rate)
        written[path] = row
    (folder / "words.mlf").write_text(format_mlf({row.id: row.words for row in written.values()}), encoding="utf-8")
    for split in SPLITS:
        paths = (path for path, row in written.items() if row.split == split)
        _write_lines(folder / f"{split}.scp", (f'"{path}"' if " " in path else path for path in paths))
    return len(written)


def export_kaldi(corpus: Corpus, features: Features, folder: Path) -> int:
    """Write a data folder, with its archive, for each split. Returns the number of utterances."""
    rows = sorted(_with_plain_names(corpus), key=lambda row: row.id)
    if [row.speaker for row in rows] != sorted(row.speaker for row in rows):
        logger.info("Kaldi needs ids that sort as their speakers do, so each now starts with its speaker")
        rows = sorted((replace(row, id=f"{row.speaker}-{row.id}") for row in rows), key=lambda row: row.id)
    splits = {split: [row for row in rows if row.split == split] for split in SPLITS if corpus.split(split)}
    return sum(
        write_data_folder(folder / name, _extracted(part, features), features.rate) for name, part in splits.items()
    )


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _with_plain_names(corpus: Corpus) -> list[Utterance]:
    """The rows with ids and speakers that are safe as file names and as keys of Kaldi's tables."""
    rows: dict[str, Utterance] = {}
    for row in corpus.utterances:
        name = _plain(row.id)
        if name in rows:
            raise AvsrError(f'{corpus.path} lines {rows[name].line} and {row.line} both export as "{name}"; rename one')
        rows[name] = replace(row, id=name, speaker=_plain(row.speaker))
    return list(rows.values())


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)


def _extracted(rows: list[Utterance], features: Features) -> Iterator[tuple[Utterance, Floats]]:
    """Each row with its frames, in order. One with a missing or unusable stream is named and left out."""
    origins: set[str] = set()

    def frames(row: Utterance) -> Floats | None:
        try:
            if absent := features.sources.keys() - row.media.keys():
                raise ClipError(f"it has no {min(absent)} file")
            recordings = {name: extract(row.media[name], source) for name, source in features.sources.items()}
        except ClipError as error:
            logger.warning('Left out "%s": %s', row.id, error)
            return None
        origins.update(recording.origin for recording in recordings.values())
        return np.asarray(features.frames(Take(recordings)), np.float32)

    with ThreadPoolExecutor(CORES) as pool:
        results = tqdm(pool.map(frames, rows), "Extracting", len(rows), leave=False, disable=None)
        yield from ((row, found) for row, found in zip(rows, results, strict=True) if found is not None)
    if labels := sorted(origins - {""}):
        logger.info("These features include %s recordings", " and ".join(labels))
