"""Ray nodes and a small disk, for tests that run where `require_isolation` holds."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from avsr_platform.cluster import ray_environment
from avsr_platform.head import RAY
from tests.support.monitoring import ROOT
from tests.support.processes import Process, alive, family, free_ports, wait_for

PRIVATE_MOUNTS = ("unshare", "--mount", "sh", "-c")


@dataclass
class Head:
    folder: Path
    """Its state, Ray's temporary files and the user's home."""
    env: dict
    process: psutil.Process
    port: int
    metrics_port: int

    @property
    def token_file(self):
        return self.folder / ".ray/auth_token"

    def submit(self, arguments, log):
        """As the manual has it: no address, and the token from the home folder."""
        command = [Path(sys.executable).with_name("ray"), "job", "submit", "--", "jobs/sweep.py", *arguments]
        return Process(command, log, env=self.env | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}, cwd=ROOT)


@contextmanager
def head(*options, env=None, wrapper=()):
    """What `make cluster` starts, on free ports and with a home of its own."""
    with tempfile.TemporaryDirectory() as name:  # short enough for the path of a socket
        folder = Path(name)
        env = {"HOME": name, "RAY_TMPDIR": name} | (env or {})
        port, dashboard, metrics = free_ports(3)
        ports = [f"--port={port}", f"--dashboard-port={dashboard}", f"--metrics-export-port={metrics}"]
        command = [sys.executable, "-m", "avsr_platform.head", f"--folder={folder}"]
        with Process([*wrapper, *command, "start", *ports, *options], folder / "start.log", env=env, cwd=ROOT) as start:
            members = []
            try:
                wait_for(lambda: "is running" in start.output or start.process.poll(), "the head to start")
                assert "is running" in start.output, start.output
                process = psutil.Process(json.loads((folder / "head.json").read_text())["pid"])
                yield Head(folder, env, process, port, metrics)
                members = family(process)
            finally:
                subprocess.run([*command, "stop"], check=True)
            wait_for(lambda: not alive(members), "the head's processes to end", seconds=10)
            start.finish()


class WorkerNode(Process):
    """A second node, which sees empty folders in place of the head's and of `hidden`."""

    def __init__(self, head, hidden, log):
        (metrics_port,) = free_ports(1)
        self.metrics = f"127.0.0.3:{metrics_port}"
        home = head.folder / "worker"
        env = head.env | ray_environment(home) | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
        env["RAY_AUTH_TOKEN"] = head.token_file.read_text().strip()
        script = 'mount -t tmpfs none "$0" && mount -t tmpfs none "$1" && shift && mkdir "$HOME"'
        script += ' && echo {} > "$HOME/ray_bootstrap_config.yaml" && exec "$@"'
        command = [*RAY, "start", "--block", f"--address=127.0.0.2:{head.port}", "--node-ip-address=127.0.0.3"]
        command += ["--num-cpus=2", "--dashboard-agent-listen-port=0", f"--metrics-export-port={metrics_port}"]
        command += ["--min-worker-port=0", "--max-worker-port=0", "--object-store-memory=200000000"]
        super().__init__([*PRIVATE_MOUNTS, script, hidden, head.folder, *command], log, env=env, cwd="/")


class SmallDisk(Process):
    """A file system of 64 MB at `folder`, for commands that begin with `inside`. We see it at `outside`."""

    def __init__(self, folder, log):
        folder.mkdir()
        super().__init__([*PRIVATE_MOUNTS, 'mount -t tmpfs -o size=64m none "$0" && echo up && sleep inf', folder], log)
        self.wait_until(lambda: "up" in self.output, "the disk to be mounted")
        self.inside = ["nsenter", "--mount", f"--target={self.process.pid}"]
        self.outside = Path(f"/proc/{self.process.pid}/root{folder}")

    def fill(self):
        with (self.outside / "ballast").open("wb", buffering=0) as ballast:
            ballast.write(bytes(shutil.disk_usage(self.outside).free))

    def clear(self):
        (self.outside / "ballast").unlink()
