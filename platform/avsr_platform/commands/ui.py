"""`avsr ui`: MLflow's UI on a sweep's runs."""

import argparse
import logging
import os
import socket
import sys

from avsr.errors import AvsrError
from avsr_platform.mlflow_store import UI_PORT, MlflowStore
from avsr_platform.store import Store

log = logging.getLogger(__name__)

HOST = "127.0.0.1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", default="out", metavar="DIR", help="the sweep's folder (default: out)")
    parser.add_argument("--port", type=int, default=UI_PORT, help=f"default: {UI_PORT}, where a report's links lead")


def run(options: argparse.Namespace) -> None:
    runs = MlflowStore(Store(options.out))
    if runs.uri.startswith("http"):
        log.info("MLFLOW_TRACKING_URI names a server, which has the UI:")
        print(runs.ui)
        return
    if runs.database and not runs.database.exists():
        raise AvsrError(f"{runs.database} does not exist. Run `avsr sweep` first, or name its folder with --out.")
    try:
        socket.create_server((HOST, options.port)).close()
    except (OSError, OverflowError) as error:
        raise AvsrError(f"cannot listen on port {options.port} ({error}). Choose another with --port.") from error
    print(f"http://{HOST}:{options.port}", flush=True)
    # By default the server starts sixteen processes, for features that a viewer does not need.
    server = ["server", "--backend-store-uri", runs.uri, "--host", HOST, "--port", str(options.port), "--workers", "1"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", *server, "--no-serve-artifacts"], environment)
