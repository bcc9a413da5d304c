"""Run the searches as one Ray Tune experiment, whose trials report the lab's held-out evaluations."""

import logging
import os
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any
from unittest.mock import patch

import fsspec
import pyarrow.fs
import ray
from botocore.exceptions import BotoCoreError
from ray import tune
from ray.tune.search import Searcher
from tqdm import tqdm

from avsr.errors import AvsrError
from avsr_platform import metrics
from avsr_platform.cluster import fetch_outcome
from avsr_platform.lab import Job
from avsr_platform.ray_lab import RayLab
from avsr_platform.search import Search, next_job
from avsr_platform.store import Store
from avsr_platform.trial import Trial

QUIET = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",  # MLflow has the results
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Ctrl-C ends the sweep, rather than only the search
    "TUNE_GLOBAL_CHECKPOINT_S": "600",  # a sweep resumes from the store
    "TUNE_WARN_EXCESSIVE_EXPERIMENT_CHECKPOINT_SYNC_THRESHOLD_S": "0",
    "RAY_AIR_NEW_OUTPUT": "0",
}
TRIAL_MEMORY = 2**26
"""A trial only waits for the lab's tasks, which need the CPUs; Tune wants it to ask for something."""
S3_ATTEMPTS = 18
"""Tune opens its files by itself, so botocore has to wait out an outage: this many attempts span about two minutes."""


class Suggester(Searcher):
    """Hands Tune the points of all searches, each search as soon as those that it follows are done.

    The lab starts on every point that is known, so one trial at a time keeps a whole cluster busy. With more, Tune
    would spend seconds on a new process whenever their number dipped.
    """

    def __init__(
        self, searches: Sequence[Search], first: tuple[Search, Job], lab: RayLab, progress: Callable[[], object]
    ) -> None:
        super().__init__(metric="wer", mode="min")
        self.failure: Exception | None = None
        self._searches, self._lab, self._progress = searches, lab, progress
        self._started = deque[tuple[Search, Job, Any]]()
        self._start(*first)
        self._start_all()

    def suggest(self, trial_id: str) -> Any:
        if self.failure or not self._started:
            return Searcher.FINISHED
        search, job, answer = self._started[0]
        return {"study": search.cell.study, "fold": job.fold, "settings": repr(job.arguments), "answer": answer}

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        search, job, answer = self._started[0]
        if error and not ray.wait([answer], timeout=0)[0]:
            return  # only the trial's process was lost, and the next trial takes up the same point
        try:
            metrics.trial_done(fetch_outcome(answer))
            if search.tell(job) is None:
                raise AvsrError("a worker's result is not in the store; every node must see the same --out and --store")
            self._started.popleft()
            self._progress()
            self._start_all()
        except Exception as failure:  # Tune would log it and go on
            self.failure = failure

    def save(self, checkpoint_path: str) -> None:
        """The store has all that a search needs to resume."""
        open(checkpoint_path, "wb").close()  # noqa: PTH123

    def _start(self, search: Search, job: Job) -> None:
        self._started.append((search, job, self._lab.start(job, search.references)))

    def _start_all(self) -> None:
        while found := next_job(self._searches):
            self._start(*found)


def tune_searches(searches: Sequence[Search], first: tuple[Search, Job], lab: RayLab, store: Store) -> None:
    """Finish the searches, starting with a job that one of them has already given."""
    trials = sum(search.size - len(search.tried) for search in searches if search.cell.space)
    metrics.search_started(trials)
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # the suggester mends or reports what goes wrong
    with patch.dict(os.environ, QUIET), tqdm(total=trials, desc="Searching", unit="trial") as progress:
        suggester = Suggester(searches, first, lab, progress.update)
        stopped = "the search was stopped"
        try:
            tune.run(  # `Tuner.fit` would unpickle each failed trial's error from the store
                tune.with_resources(Trial, {"memory": TRIAL_MEMORY}),
                name=uuid.uuid4().hex,
                search_alg=suggester,
                num_samples=-1,
                max_concurrent_trials=1,
                reuse_actors=True,
                raise_on_failed_trial=False,
                storage_path=store.url("tune").removeprefix("s3://"),
                storage_filesystem=_patient_s3() if store.remote else None,
                verbose=0,
            )
        except (OSError, BotoCoreError) as error:
            stopped = f"Ray Tune cannot keep its state in {store.url('tune')} ({error})"
    if not all(search.done for search in searches):
        raise suggester.failure or AvsrError(f"{stopped}; run the same command again to go on")


def _patient_s3() -> pyarrow.fs.FileSystem:
    retries = {"mode": "standard", "total_max_attempts": S3_ATTEMPTS}
    files = fsspec.filesystem("s3", use_listings_cache=False, config_kwargs={"retries": retries})
    return pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(files))
