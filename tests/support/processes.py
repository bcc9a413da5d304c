"""Start processes for a test, and end them again by id."""

import os
import socket
import subprocess
import time
from contextlib import suppress

import psutil
import pytest


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def wait_for(condition, what, seconds=180):
    """The first true value of `condition`. An OSError counts as "not yet"."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if value := condition():
                return value
        time.sleep(0.05)
    pytest.fail(f"waited {seconds} s for {what}")


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if lives(process)]


def family(root, title=""):
    """A process and its descendants, or those of them whose command line holds `title`."""
    found = []
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                found += [process] if title in " ".join(process.cmdline()) else []
    return found


def kill(processes):
    assert processes, "there is nothing to kill"
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not alive(processes), "killed processes to end")


def require_isolation():
    """For tests that must not be able to reach a network, and that mount file systems. `.ci/run` provides both."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or os.geteuid() != 0:
        stop = pytest.fail if os.environ.get("AVSR_TEST_PROGRAMS") == "required" else pytest.skip
        stop("needs to be root in a network namespace that has only loopback")


class Process:
    """A command whose output goes to `log`. As a context manager, it ends with all its descendants."""

    def __init__(self, command, log, *, env=None, cwd=None):
        self._command, self.log, self._env, self._cwd = [str(word) for word in command], log, env or {}, cwd
        self.start()

    def start(self):
        with self.log.open("wb") as sink:
            self.process = psutil.Popen(
                self._command,
                env=os.environ | self._env,
                cwd=self._cwd,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def kill(self):
        if self.process.poll() is None:
            kill([self.process, *family(self.process)])
            self.process.wait()

    def wait_until(self, condition, what):
        """Like `wait_for`, but fail at once, with the output, if the command ends first."""

        def check():
            assert self.process.poll() is None, f"ended before {what}:\n{self.output}"
            return condition()

        return wait_for(check, what)

    def finish(self, status=0):
        """Wait for the end, and return the output."""
        assert self.process.wait() == status, self.output
        return self.output
