"""Run the searches as one Ray Tune experiment, whose trials ask the lab for held-out evaluations."""

import logging
import os
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from unittest.mock import patch

import pyarrow.fs
from ray import tune
from ray.tune.search import Searcher
from tqdm import tqdm

from avsr.errors import AvsrError
from avsr.scoring.errors import count_errors
from avsr_platform import metrics
from avsr_platform.cluster import cpus
from avsr_platform.lab import Job
from avsr_platform.ray_lab import RETRIES, RayLab
from avsr_platform.search import Search, next_job
from avsr_platform.store import Store, reach

QUIET = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",  # MLflow has the results
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Ctrl-C ends the sweep, rather than only the search
    "TUNE_GLOBAL_CHECKPOINT_S": "600",  # a sweep resumes from the store
    "TUNE_WARN_EXCESSIVE_EXPERIMENT_CHECKPOINT_SYNC_THRESHOLD_S": "0",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",  # a refusal has no WER
    "RAY_AIR_NEW_OUTPUT": "0",
}
TRIAL_MEMORY = 2**26
"""A trial only waits for the lab's tasks, which need the CPUs; Tune wants it to ask for something."""


def _evaluate(lab: RayLab, job: Job, references: Sequence[Sequence[str]]) -> float:
    (outcome,) = lab.run([job])
    return count_errors(references, outcome.hypotheses).wer


class Trial(tune.Trainable):
    def step(self) -> dict[str, Any]:
        try:
            return {"done": True, "wer": self.config["evaluate"]()}
        except (AvsrError, OSError) as error:  # trying again would not help
            return {"done": True, "refusal": str(error)}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


class Suggester(Searcher):
    """Hands Tune the points of all searches, each search as soon as those that it follows are done."""

    def __init__(
        self, searches: Sequence[Search], first: tuple[Search, Job], lab: RayLab, progress: Callable[[], object]
    ) -> None:
        super().__init__(metric="wer", mode="min")
        self.refusal = ""
        self._searches, self._lab, self._progress = searches, lab, progress
        self._waiting, self._running = [first], dict[str, tuple[Search, Job]]()

    def suggest(self, trial_id: str) -> Any:
        found = None if self.refusal else self._waiting.pop() if self._waiting else next_job(self._searches)
        if found is None:
            return None if self._running else Searcher.FINISHED
        search, job = self._running[trial_id] = found
        evaluate = partial(_evaluate, self._lab, job, search.references)
        return {"study": search.cell.study, "fold": job.fold, "settings": repr(job.arguments), "evaluate": evaluate}

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        search, job = self._running.pop(trial_id)
        wer = None if result is None or "refusal" in result else search.tell(job)
        if wer is None:
            self.refusal = self.refusal or (result or {}).get("refusal", "a trial failed; its error is above")
        else:
            metrics.trial_done(wer)
            self._progress()

    def save(self, checkpoint_path: str) -> None:
        """The store has all that a search needs to resume."""
        open(checkpoint_path, "wb").close()  # noqa: PTH123


def tune_searches(searches: Sequence[Search], first: tuple[Search, Job], lab: RayLab, store: Store) -> None:
    """Finish the searches, starting with a job that one of them has already given."""
    trials = sum(search.size - len(search.tried) for search in searches if search.cell.space)
    metrics.search_started(trials)
    files = (
        pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(reach(store.root, lambda files: files)))
        if store.remote
        else None
    )
    run = tune.RunConfig(
        name=uuid.uuid4().hex,
        storage_path=store.url("tune").removeprefix("s3://"),
        storage_filesystem=files,
        verbose=0,
        failure_config=tune.FailureConfig(max_failures=RETRIES),
        checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
    )
    logging.getLogger("ray.tune").setLevel(logging.ERROR)
    with patch.dict(os.environ, QUIET), tqdm(total=trials, desc="Searching", unit="trial") as progress:
        suggester = Suggester(searches, first, lab, progress.update)
        config = tune.TuneConfig(search_alg=suggester, num_samples=-1, max_concurrent_trials=cpus(), reuse_actors=True)
        tune.Tuner(tune.with_resources(Trial, {"memory": TRIAL_MEMORY}), tune_config=config, run_config=run).fit()
    if not all(search.done for search in searches):
        raise AvsrError(suggester.refusal or "the search was stopped; run the same command again to go on")
