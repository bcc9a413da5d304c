"""A sweep in MLflow: a parent run, and a child for each evaluation. Logging the same thing twice changes nothing."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from tqdm import tqdm

from avsr.errors import AvsrError
from avsr_platform.mlflow_store import MlflowStore
from avsr_platform.redaction import redact
from avsr_platform.store import Store, checksum, digest

if TYPE_CHECKING:
    from mlflow import MlflowClient

SWEEP_TAG = "avsr.sweep"
KEY_TAG = "avsr.key"
"""A run is found again by these two: the hash of its sweep's key, and its own key."""
LONGEST_VALUE = 6000
"""MLflow refuses a longer parameter."""


@dataclass(frozen=True)
class Run:
    key: str
    """Runs of one sweep with the same key are the same run."""
    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    hypotheses: str = ""


class SweepLog:
    """The parent run, as a context manager that leaves it finished, failed or killed.

    A receipt in `out` lists what a finished sweep put into OUT/mlflow.db. While that file is unchanged, a repeat of
    the sweep is answered from the receipt and MLflow is never imported.
    """

    def __init__(
        self, out: Store, *, key: str, name: str, params: Mapping[str, Any], tags: Mapping[str, Any] | None = None
    ) -> None:
        self._out = out
        self._mlflow = MlflowStore(out)
        self._sweep = Run(key, name, params, tags or {})
        self._receipt_name = f".receipts/{digest(key)}"
        self._experiment = ""
        self._ids: dict[str, str] = {}
        """The id of each run, by key."""
        self._done: set[str] = set()
        """The keys of whole runs, and of whatever else has been logged."""
        self._open = False

    def __enter__(self) -> Self:
        receipt = self._out.load_json(self._receipt_name) if self._mlflow.database else None
        if receipt and receipt["database"] == self._mlflow.stamp():
            self._experiment, self._ids, self._done = receipt["experiment"], receipt["ids"], set(receipt["done"])
        else:
            self._call(lambda _: None)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if kind is not None:
            with suppress(AvsrError, OSError):  # the first error is the one to report
                self._call(lambda client: self._close(client, "FAILED" if issubclass(kind, Exception) else "KILLED"))
        elif self._open:
            self._call(lambda client: self._close(client, "FINISHED"))
            if self._mlflow.database:
                receipt = {"experiment": self._experiment, "ids": self._ids, "done": sorted(self._done)}
                self._out.save_json(self._receipt_name, receipt | {"database": self._mlflow.stamp()})

    @property
    def run_id(self) -> str:
        return self._ids[self._sweep.key]

    def link(self, run_id: str) -> str:
        """The run's page on the server, or in `avsr ui`."""
        return f"{self._mlflow.ui}/#/experiments/{self._experiment}/runs/{run_id}"

    def record(self, runs: Sequence[Run]) -> list[str]:
        """Log children that are not logged yet, and return the ids of all."""
        if any(run.key not in self._done for run in runs):
            for run in tqdm(runs, desc="Logging to MLflow", unit="run", delay=2):
                self._once(run.key, partial(self._log_child, run))
        return [self._ids[run.key] for run in runs]

    def summary(self, metrics: Mapping[str, float]) -> None:
        """Give the parent run the sweep's headline figures."""
        figures = Run("", "", metrics=metrics)
        self._once(digest("summary", dict(metrics)), lambda client: _log_values(client, self.run_id, figures))

    def artifact(self, name: str, content: bytes) -> None:
        """Attach a file to the parent run."""
        self._once(digest(name, checksum(content)), lambda client: _attach(client, self.run_id, name, content))

    def model(self, key: str, save: Callable[[Path], object], *, name: str = "model") -> str:
        """Attach a recogniser as a pyfunc model and return its URI. `save` writes its folder, if `key` is new."""

        def attach(client: "MlflowClient") -> None:
            from avsr_platform.packaging import save_pyfunc

            with tempfile.TemporaryDirectory(prefix="avsr-") as scratch:
                save(Path(scratch, "recognizer"))
                save_pyfunc(Path(scratch, "recognizer"), Path(scratch, "model"))
                client.log_artifacts(self.run_id, str(Path(scratch, "model")), name)

        self._once(digest(name, key), attach)
        return f"runs:/{self.run_id}/{name}"

    def _once(self, key: str, action: Callable[["MlflowClient"], object]) -> None:
        if key not in self._done:
            self._call(lambda client: key in self._done or action(client))
            self._done.add(key)

    def _call(self, action: Callable[["MlflowClient"], object]) -> None:
        def attempt(client: "MlflowClient") -> None:
            was_open, self._open = self._open, False
            if not was_open:  # also after a failed attempt, part of which may have taken effect
                self._resume(client)
            action(client)
            self._open = True

        self._mlflow.call(attempt)

    def _resume(self, client: "MlflowClient") -> None:
        """Find what is logged of this sweep, and mark its parent as running."""
        self._experiment = self._mlflow.experiment(client)
        found = {run.data.tags[KEY_TAG]: run.info for run in self._search(client)}
        self._done -= self._ids.keys()
        self._ids = {key: info.run_id for key, info in found.items()}
        self._done |= {key for key, info in found.items() if info.status == "FINISHED" and key != self._sweep.key}
        if self._sweep.key in found:
            client.update_run(self.run_id, status="RUNNING")
        self._start(client, self._sweep, {})

    def _search(self, client: "MlflowClient", condition: str = "") -> Iterator[Any]:
        query = f"tags.`{SWEEP_TAG}` = '{digest(self._sweep.key)}'{condition}"
        token = None
        while True:
            page = client.search_runs([self._experiment], query, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _start(self, client: "MlflowClient", run: Run, tags: dict[str, str]) -> str:
        if run.key not in self._ids:
            tags |= {SWEEP_TAG: digest(self._sweep.key), KEY_TAG: run.key}
            self._ids[run.key] = client.create_run(self._experiment, tags=tags, run_name=redact(run.name)).info.run_id
            _log_values(client, self._ids[run.key], run)
        else:
            _log_values(client, self._ids[run.key], run, logged=client.get_run(self._ids[run.key]).data)
        return self._ids[run.key]

    def _log_child(self, run: Run, client: "MlflowClient") -> None:
        run_id = self._start(client, run, {"mlflow.parentRunId": self.run_id})
        if run.hypotheses:
            _attach(client, run_id, "hypotheses.txt", run.hypotheses.encode())
        client.set_terminated(run_id)

    def _close(self, client: "MlflowClient", status: str) -> None:
        for run in list(self._search(client, " and attributes.status = 'RUNNING'")):
            client.set_terminated(run.info.run_id, status if run.info.run_id == self.run_id else "KILLED")


def _log_values(client: "MlflowClient", run_id: str, run: Run, logged: Any = None) -> None:
    """Log all in one request. Parameters that are `logged` already stay: a corpus may have moved since."""
    from mlflow.entities import Metric, Param, RunTag

    def texts(values: Mapping[str, Any]) -> dict[str, str]:
        return {_name(name): redact(str(value))[:LONGEST_VALUE] for name, value in values.items() if value is not None}

    old_params, old_metrics = (logged.params, logged.metrics) if logged else ({}, {})
    now = int(1000 * time.time())
    metrics = {_name(name): float(value) for name, value in run.metrics.items() if value is not None}
    client.log_batch(
        run_id,
        metrics=[Metric(name, value, now, 0) for name, value in metrics.items() if name not in old_metrics],
        params=[Param(name, value) for name, value in texts(run.params).items() if name not in old_params],
        tags=[RunTag(name, value) for name, value in texts(run.tags).items()],
    )


def _name(name: str) -> str:
    """MLflow refuses most punctuation in names, and a name can hold that of a user's stream."""
    return re.sub(r"[^\w.\- ]", "_", name)


def _attach(client: "MlflowClient", run_id: str, name: str, content: bytes) -> None:
    with tempfile.TemporaryDirectory(prefix="avsr-") as scratch:
        Path(scratch, name).write_bytes(content)
        client.log_artifact(run_id, str(Path(scratch, name)))
