"""A batch of clips becomes one shard, on a thread or on a Ray actor."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

from avsr.errors import ClipError
from avsr_platform.extractor import Extractor, FrontEnd, Request
from avsr_platform.shards import Clip, write_shard
from avsr_platform.store import Store

Batch = tuple[Request, ...]

LARGEST_BATCH = 32
"""A few megabytes and a few seconds: that is all a worker holds, and all that is lost with it."""
BATCHES_PER_WORKER = 4
"""A small corpus is cut this fine, so that the workers finish together."""


@dataclass(frozen=True)
class Outcome:
    clips: list[Clip]
    failures: dict[Request, str]


def into_batches(requests: Sequence[Request], workers: int) -> list[Batch]:
    """Neighbours in the manifest stay together, and a batch has one source."""
    size = min(LARGEST_BATCH, math.ceil(len(requests) / (BATCHES_PER_WORKER * workers)))
    runs = [tuple(run) for _, run in groupby(requests, key=lambda request: request.source)]
    return [run[start : start + size] for run in runs for start in range(0, len(run), size)]


def build_shard(store: Store, front_end: FrontEnd | None, batch: Batch, *, watched: bool = False) -> Outcome:
    recordings, failures = {}, {}
    with closing(Extractor(front_end, watched=watched)) as extractor:
        for request in batch:
            try:
                recordings[request] = extractor.extract(request)
            except ClipError as error:
                failures[request] = str(error)
    return Outcome(write_shard(store, recordings), failures)
