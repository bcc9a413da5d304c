"""Extract a corpus into shards. Each clip is cached by its content, so only what is new is worked on."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from tqdm import tqdm

from avsr.blocks import CORES
from avsr.corpus.manifest import Corpus
from avsr.errors import AvsrError
from avsr.formats.features import file_of
from avsr.recording import Source
from avsr_platform import metrics
from avsr_platform.batches import Outcome, build_shard, into_batches
from avsr_platform.contents import content_hashes
from avsr_platform.extractor import FrontEnd, Request, detector_key
from avsr_platform.shards import Clip, clip_key, find_clips
from avsr_platform.store import Store, digest

log = logging.getLogger(__name__)

Place = tuple[str, str]
"""An utterance's id and a stream's name."""

FAILED_SHARE = 0.1
"""When more of a stream than this fails, what is left no longer stands for the corpus."""
FAILED_ALWAYS_ALLOWED = 2
"""A small corpus may lose this many clips of a stream, if it has others."""
FAILURES_SHOWN = 20
MEDIA = "\0"
"""Stands for the path in a stored message, which stays true when the corpus moves."""


@dataclass(frozen=True)
class Extraction:
    clips: dict[Place, Clip]
    failures: dict[Place, str]
    """Why each clip that was set aside cannot be used."""
    extracted: int
    """How many distinct clips were not in the store yet."""


def extract_corpus(
    store: Store,
    corpus: Corpus,
    sources: dict[str, Source],
    *,
    cluster: Callable[[], object] | None,
    front_end: FrontEnd | None = None,
) -> Extraction:
    """Extract the streams named in `sources`, with `avsr.front_end.extract` unless `front_end` is given.

    `cluster` is called before the first use of Ray, and never if all is cached. With None the work runs on threads
    of this process, which nothing shields from a clip that crashes or hangs a decoder.
    """
    media = {
        (utterance.id, stream): utterance.media[stream]
        for stream in sources
        for utterance in sorted(corpus.utterances, key=lambda row: row.split)  # so that a split has few shards to read
        if stream in utterance.media
    }
    files = {place: file_of(cell) for place, cell in media.items()}
    hashes = content_hashes(store, corpus.path, files.values())
    missing = {place: f"{file} does not exist" for place, file in files.items() if file not in hashes}
    requests = {
        place: Request.of(cell, hashes[files[place]], sources[place[1]])
        for place, cell in media.items()
        if place not in missing
    }
    clips = find_clips(store, requests.values())
    remembered = store.load_json(_set_aside_name(clips.values())) or {}
    reasons = dict(remembered)

    def failures() -> dict[Place, str]:
        bad = {place: request for place, request in requests.items() if request.key in reasons}
        found = missing | {place: reasons[r.key].replace(MEDIA, r.media) for place, r in bad.items()}
        _refuse_too_many(found, media)
        return found

    failures()
    todo = {r.key: r for r in requests.values() if r.key not in clips and r.key not in reasons}
    if todo:
        if cluster is None:
            outcomes = _on_threads(store, list(todo.values()), front_end)
        else:
            cluster()
            from avsr_platform.actors import on_actors

            outcomes = on_actors(store, list(todo.values()), front_end)
        metrics.clips_found(cached=len(clips), waiting=len(todo))
        with closing(outcomes), tqdm(total=len(todo), desc="Extracting", unit="clip") as progress:
            for outcome in outcomes:
                clips |= {clip.request.key: _same_detector(clip) for clip in outcome.clips}
                reasons |= {r.key: reason.replace(r.media, MEDIA) for r, reason in outcome.failures.items()}
                progress.update(len(outcome.clips) + len(outcome.failures))
                frames = sum(clip.frames for clip in outcome.clips if clip.request.source.kind != "audio")
                metrics.clips_done(extracted=len(outcome.clips), failed=len(outcome.failures), frames=frames)
                if outcome.failures:
                    failures()
    failed = failures()
    if reasons != remembered:  # only now: had too many failed, the fault might have been the machine's
        store.save_json(_set_aside_name(clips.values()), reasons)
    if failed:
        log.warning("%d of %d clips are set aside:\n%s", len(failed), len(media), _listing(failed))
        log.warning("To try them again, delete %s", store.url("set-aside"))
    usable = {place: clips[request.key] for place, request in requests.items() if place not in failed}
    return Extraction(usable, failed, len(todo))


def _on_threads(
    store: Store, requests: Sequence[Request], front_end: FrontEnd | None
) -> Generator[Outcome, None, None]:
    with ThreadPoolExecutor(CORES) as threads:
        yield from threads.map(partial(build_shard, store, front_end), into_batches(requests, CORES))


def _same_detector(clip: Clip) -> Clip:
    if clip.key != clip_key(clip.request, clip):
        raise AvsrError(
            f"a worker tracked {clip.request.media} with another detector ({clip.detector}) than the driver has. "
            "Give every node the same weights, and the same AVSR_YUNET."
        )
    return clip


def _set_aside_name(clips: Iterable[Clip]) -> str:
    """Failures are remembered for the detectors in use, since another detector might succeed."""
    uses = {(clip.request.source, clip.detector, clip.origin) for clip in clips}
    return f"set-aside/{digest(sorted({detector_key(*use) for use in uses}))}"


def _refuse_too_many(failures: dict[Place, str], places: Iterable[Place]) -> None:
    totals = Counter(stream for _, stream in places)
    for stream, count in Counter(stream for _, stream in failures).items():
        if count == totals[stream] or count > max(FAILED_ALWAYS_ALLOWED, FAILED_SHARE * totals[stream]):
            raise AvsrError(
                f'{count} of the {totals[stream]} clips of "{stream}" cannot be used, too many to report on the rest. '
                f"Mend them or take them out of the manifest; `avsr check` lists every problem.\n{_listing(failures)}"
            )


def _listing(failures: dict[Place, str]) -> str:
    lines = [f"  {utterance} ({stream}): {reason}" for (utterance, stream), reason in failures.items()]
    more = [f"  and {len(lines) - FAILURES_SHOWN} more"] if len(lines) > FAILURES_SHOWN else []
    return "\n".join(lines[:FAILURES_SHOWN] + more)
