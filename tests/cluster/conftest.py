from dataclasses import dataclass
from pathlib import Path

import pytest

from avsr_platform.store import Store
from tests.support.processes import Process, require_isolation
from tests.support.servers import SeaweedFS
from tests.support.sweeps import AVSR, make_inputs, scores, traced


@pytest.fixture(scope="package")
def s3(program, tmp_path_factory):
    require_isolation()
    with SeaweedFS(program("weed"), tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="package")
def inputs(tmp_path_factory):
    return make_inputs(tmp_path_factory.mktemp("inputs"))


@dataclass(frozen=True)
class Undisturbed:
    out: Path
    output: str
    scores: list
    trace: Path


@pytest.fixture(scope="package")
def undisturbed(inputs, tmp_path_factory):
    """The sweep in local mode with two workers, traced if strace is there. Every other run must give its scores."""
    folder = tmp_path_factory.mktemp("undisturbed")
    command = [*traced(folder / "trace"), *AVSR, "sweep", *inputs.arguments(folder / "out"), "--cpus=2"]
    with Process(command, folder / "log") as sweep:
        output = sweep.finish()
    return Undisturbed(folder / "out", output, scores(Store(folder / "out").read), folder / "trace")
