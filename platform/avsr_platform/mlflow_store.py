"""Where the runs live: OUT/mlflow.db, or the server at MLFLOW_TRACKING_URI."""

import logging
import os
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from avsr.errors import AvsrError
from avsr_platform.patience import patiently
from avsr_platform.redaction import redact
from avsr_platform.store import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient

T = TypeVar("T")

DATABASE = "mlflow.db"
UI_PORT = 5000
SQLITE_HEADER = 100
"""Bytes, among which is a count of the changes to the file."""


def database_uri(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}"


class MlflowStore:
    """Imports MLflow only when it is first called, which takes seconds."""

    def __init__(self, out: Store) -> None:
        self._out = out
        self._client: MlflowClient | None = None
        self.uri = os.environ.get("MLFLOW_TRACKING_URI", "")
        self.database = None if self.uri else Path(out.url(DATABASE))
        if self.database and out.remote:
            raise AvsrError(
                f"{out.url()} is on S3, where MLflow cannot keep a database. "
                "Set MLFLOW_TRACKING_URI to an MLflow server, or give --out a folder and --store the S3 address."
            )
        if self.database:
            self.uri = database_uri(self.database)
        self.ui = redact(self.uri).rstrip("/") if self.uri.startswith("http") else f"http://127.0.0.1:{UI_PORT}"

    def call(self, action: Callable[["MlflowClient"], T]) -> T:
        """Do something that is safe to repeat, waiting out an outage."""
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

        server = f"MLflow ({redact(self.uri)})"
        try:
            return patiently(lambda: action(self._connect()), server=server, passing=self._passing)
        except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
            advice = (
                "If the disk is full, free some space. If the file is damaged, delete it: the next run logs all again."
                if self.database
                else "Check MLFLOW_TRACKING_URI and the server's credentials."
            )
            raise AvsrError(f"{server}: {redact(str(error).splitlines()[0])}. {advice}") from error

    def experiment(self, client: "MlflowClient") -> str:
        """The id of the experiment that holds the sweeps."""
        from mlflow.exceptions import MlflowException

        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "avsr"
        if client.get_experiment_by_name(name) is None:
            served = self.uri.startswith("http")
            try:
                client.create_experiment(name, None if served else self._out.url("artifacts"))
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another sweep was quicker
                    raise
        experiment = client.get_experiment_by_name(name)
        if experiment is None or experiment.lifecycle_stage != "active":
            raise AvsrError(f'the MLflow experiment "{name}" is deleted. Restore it, or set MLFLOW_EXPERIMENT_NAME.')
        return str(experiment.experiment_id)

    def stamp(self) -> str | None:
        """Something that changes with every write to OUT/mlflow.db, if that is in use."""
        if self.database is None or not self.database.exists():
            return None
        with self.database.open("rb") as file:
            return f"{file.read(SQLITE_HEADER).hex()} {self.database.stat().st_mtime_ns}"

    def _passing(self, error: BaseException) -> bool:
        from botocore.exceptions import ConnectionError as S3ConnectionError
        from botocore.exceptions import HTTPClientError
        from mlflow.exceptions import MlflowException
        from requests import RequestException

        if isinstance(error, RequestException):
            return error.response is None or error.response.status_code >= 500
        if isinstance(error, MlflowException) and self.uri.startswith("http"):
            return bool(error.get_http_status_code() >= 500 or error.error_code == "REQUEST_LIMIT_EXCEEDED")
        return isinstance(error, S3ConnectionError | HTTPClientError)

    def _connect(self) -> "MlflowClient":
        from mlflow import MlflowClient

        if self._client is None:
            # MLflow would repeat a request whose answer was lost, and so create a run twice.
            os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
            os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
            os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
            logging.getLogger("mlflow").setLevel(logging.WARNING)
            logging.getLogger("mlflow.store.db").setLevel(logging.CRITICAL)  # `call` explains its errors
            if self.database:
                _skip_disk_flushes()
                if not self.database.exists():
                    self._create_database()
                with closing(sqlite3.connect(self.database)) as probe:  # MLflow would try a damaged file for minutes
                    probe.execute("SELECT count(*) FROM sqlite_master")
            self._client = MlflowClient(self.uri)
        return self._client

    def _create_database(self) -> None:
        """Build it elsewhere: a schema that an interruption left half made could never be opened again."""
        from mlflow.store.db.utils import _initialize_tables
        from sqlalchemy import NullPool, create_engine

        with tempfile.TemporaryDirectory(prefix="avsr-") as folder:
            empty = Path(folder, DATABASE)
            _initialize_tables(create_engine(database_uri(empty), poolclass=NullPool))
            if not self._out.exists(DATABASE):
                self._out.write(DATABASE, empty.read_bytes())


def _skip_disk_flushes() -> None:
    from sqlalchemy import Engine, event

    if not event.contains(Engine, "connect", _relax):
        event.listen(Engine, "connect", _relax)


def _relax(connection: Any, _: Any) -> None:
    """Waiting for the disk is most of a run's cost. Only a power cut can then harm the file, which can be rebuilt."""
    if isinstance(connection, sqlite3.Connection):
        file = connection.execute("PRAGMA database_list").fetchone()[2]
        if Path(file).name == DATABASE:
            connection.execute("PRAGMA synchronous = OFF")
