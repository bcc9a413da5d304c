"""The faults that show only when every file is decoded: damage, silence, copies, and streams of unequal length."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from avsr.blocks import CORES
from avsr.corpus.check import missing_files, repeats
from avsr.corpus.manifest import Corpus
from avsr.corpus.problems import Problem
from avsr.errors import ClipError
from avsr.formats.features import read_features
from avsr.media import SAMPLE_RATE, open_media, read_audio

LENGTH_TOLERANCE = 0.2
"""Seconds. Codecs pad and cameras drop a frame or two; more than this is a trimmed or mismatched file."""
HASH_STRIDE = 4
"""Every fourth row and column of each picture is enough to tell recordings apart."""


@dataclass(frozen=True)
class _Content:
    seconds: float = 0
    digest: str = ""
    dims: int = 0
    """Of precomputed features."""
    fault: str = ""


def media_problems(corpus: Corpus) -> list[Problem]:
    """Decode each file that exists. Faces are not looked for: `avsr track` does that."""
    missing = missing_files(corpus)
    pairs = ((cell, corpus.streams[stream]) for row in corpus.utterances for stream, cell in row.media.items())
    jobs = [(cell, kind) for cell, kind in dict.fromkeys(pairs) if cell not in missing]
    with ThreadPoolExecutor(CORES) as pool:
        results = tqdm(pool.map(_inspect, jobs), "Decoding", len(jobs), leave=False, disable=None)
        contents = dict(zip(jobs, results, strict=True))
    digests = {cell: content.digest for (cell, _), content in contents.items() if content.digest}
    return [*_stream_problems(corpus, contents), *repeats(corpus, digests)]


def _stream_problems(corpus: Corpus, contents: dict[tuple[str, str], _Content]) -> Iterator[Problem]:
    rows = [
        {name: contents[key] for name, cell in row.media.items() if (key := (cell, corpus.streams[name])) in contents}
        for row in corpus.utterances
    ]
    widths = Counter((name, content.dims) for row in rows for name, content in row.items() if not content.fault)
    usual = dict(pair for pair, _ in reversed(widths.most_common()))
    for utterance, row in zip(corpus.utterances, rows, strict=True):
        for name, content in row.items():
            if content.fault:
                yield Problem(corpus.path, utterance.line, f"{name}: {content.fault}", fatal=False)
            elif content.dims != usual[name]:
                message = f"{name} has {content.dims} values a frame, where most rows have {usual[name]}"
                yield Problem(corpus.path, utterance.line, message)
        lengths = {name: content.seconds for name, content in row.items() if not content.fault}
        if lengths and max(lengths.values()) - min(lengths.values()) > LENGTH_TOLERANCE:
            listed = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in lengths.items())
            message = f"the streams differ in length ({listed}); check that they start together"
            yield Problem(corpus.path, utterance.line, message, fatal=False)


def _inspect(job: tuple[str, str]) -> _Content:
    cell, kind = job
    digest, dims = hashlib.sha256(), 0
    try:
        if kind == "audio":
            samples = read_audio(cell)
            if not samples.any():
                return _Content(fault=f'"{cell}" is silent: every sample is zero')
            return _Content(len(samples) / SAMPLE_RATE, hashlib.sha256(samples.tobytes()).hexdigest())
        if kind == "features":
            times, features = read_features(cell)
            digest.update(features.tobytes())
            dims = features.shape[1]
        else:
            starts = []
            with open_media(cell) as media:
                for frame in media.frames():
                    starts.append(frame.time)
                    digest.update(frame.luma[::HASH_STRIDE, ::HASH_STRIDE].tobytes())
            times = np.array(starts)
    except ClipError as error:
        return _Content(fault=str(error))
    return _Content(float(times[-1] + np.ptp(times) / max(len(times) - 1, 1)), digest.hexdigest(), dims)
