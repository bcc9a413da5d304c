"""What a job exports to Prometheus, through Ray. Each name gets the prefix `ray_avsr_`.

Call these on the driver. They do nothing while it is not connected to Ray. Ray exports a gauge only once after
each change, so queries wrap gauges in `last_over_time`.
"""

import sys
from functools import cache
from typing import Any

COUNTERS = {
    "frames": "Video frames extracted",
    "clips_extracted": "Clips extracted",
    "clips_failed": "Clips set aside",
    "cache_hits": "Clips found in the store",
    "trials_done": "Trials of the search that have finished",
}
GAUGES = {
    "clips_to_extract": "Clips that were not in the store when the job began",
    "extraction_actors": "Actors that are extracting",
    "trials_planned": "Trials in the search under way",
    "best_wer": "Lowest held-out word error rate of the search under way, in percent",
}

_best_wer = float("inf")


def clips_found(*, cached: int, waiting: int) -> None:
    _record(cache_hits=cached, clips_to_extract=waiting)


def clips_done(*, extracted: int, failed: int, frames: int) -> None:
    _record(clips_extracted=extracted, clips_failed=failed, frames=frames)


def actors_working(count: int) -> None:
    _record(extraction_actors=count)


def search_started(trials: int) -> None:
    global _best_wer
    _best_wer = float("inf")
    _record(trials_planned=trials)


def trial_done(wer: float) -> None:
    """Count a trial, with its held-out WER in percent."""
    global _best_wer
    _best_wer = min(_best_wer, wer)
    _record(trials_done=1, best_wer=_best_wer)


def _record(**values: float) -> None:
    ray = sys.modules.get("ray")
    if ray is None or not ray.is_initialized():
        return
    job = ray.get_runtime_context().get_job_id()
    for name, value in values.items():
        if name in GAUGES:
            _metric(name, job).set(value)
        elif value:  # Ray refuses to add zero
            _metric(name, job).inc(value)


@cache
def _metric(name: str, job: str) -> Any:
    from ray.util.metrics import Counter, Gauge

    kind = Gauge if name in GAUGES else Counter
    return kind(f"avsr_{name}", (GAUGES | COUNTERS)[name], tag_keys=("sweep",)).set_default_tags({"sweep": job})
