"""A Ray head on this machine, for `ray job submit`: `python -m avsr_platform.head start|stop`.

Jobs run in the folder in which it was started. `stop` ends the head's own processes and no other Ray's.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from avsr.errors import AvsrError
from avsr_platform.cluster import ray_environment

RAY = (sys.executable, "-m", "ray.scripts.scripts")
PORTS = {"port": 6379, "dashboard-port": 8265, "metrics-export-port": 8080}
ANY_PORTS = {"min-worker-port": 0, "max-worker-port": 0, "dashboard-agent-listen-port": 0}
"""Given a range of ports, Ray would try each by binding it on every interface."""
READY = "will now block"
"""What `ray start --block` prints once everything is up."""
START_SECONDS = 120
STOP_SECONDS = 15


def start(folder: Path, options: Sequence[str] = ()) -> None:
    """Start a head whose log and process id are kept in `folder`. `options` go to `ray start`."""
    if _running(folder):
        print("The head is running already.", file=sys.stderr)
        return
    ports = {name: port for name, port in PORTS.items() if not any(o.startswith(f"--{name}") for o in options)}
    for name, port in ports.items():
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise AvsrError(f"port {port} is in use. Stop what uses it, or pass --{name}=PORT.") from error
    environment = os.environ | ray_environment(folder.resolve() / "home")
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment.get('PATH', '')}"
    if not {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & os.environ.keys():
        subprocess.run([*RAY, "get-auth-token", "--generate"], check=True, capture_output=True)
        environment["RAY_AUTH_TOKEN_PATH"] = str(Path.home() / ".ray" / "auth_token")  # where `ray job` looks
    chosen = [f"--{name}={port}" for name, port in (ANY_PORTS | ports).items()]
    command = [*RAY, "start", "--head", "--block", *chosen, *options]
    log = folder / "head.log"
    with log.open("wb") as sink:
        head = psutil.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True
        )
    (folder / "head.json").write_text(json.dumps({"pid": head.pid, "started": head.create_time()}))
    deadline = time.monotonic() + START_SECONDS
    while READY not in log.read_text():
        if head.poll() is not None or time.monotonic() > deadline:
            stop(folder)
            raise AvsrError(f"the head did not start. The end of {log}:\n{log.read_text()[-1000:]}")
        time.sleep(0.2)
    print("The head is running. Submit a job with: ray job submit jobs/sweep.py", file=sys.stderr)


def stop(folder: Path) -> None:
    head = _running(folder)
    if head:
        family = [head, *head.children(recursive=True)]
        head.terminate()  # Ray then tidies up
        psutil.wait_procs([head], timeout=STOP_SECONDS)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    (folder / "head.json").unlink(missing_ok=True)


def _running(folder: Path) -> psutil.Process | None:
    """The head, unless it has ended: its id may be another process's by now."""
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        record = json.loads((folder / "head.json").read_text())
        head = psutil.Process(record["pid"])
        if head.create_time() == record["started"] and head.status() != psutil.STATUS_ZOMBIE:
            return head
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description="Start or stop a local Ray head. Other options go to `ray start`.")
    parser.add_argument("action", choices=("start", "stop"))
    parser.add_argument("--folder", type=Path, default=Path("build/cluster"), help="for its log and process id")
    options, rest = parser.parse_known_args()
    try:
        start(options.folder, rest) if options.action == "start" else stop(options.folder)
    except AvsrError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
