"""One sweep in local mode, stopped four times."""

import os
import shutil
import signal

from avsr_platform.mlflow_store import database_uri
from avsr_platform.store import Store
from tests.support.nodes import SmallDisk
from tests.support.processes import Process, alive, family, kill, require_isolation, wait_for
from tests.support.sweeps import AVSR, assert_logged_once, scores


def test_a_full_disk_ctrl_c_and_a_killed_driver_cost_no_score_and_leave_no_process(inputs, undisturbed, tmp_path):
    require_isolation()
    with SmallDisk(tmp_path / "disk", tmp_path / "disk.log") as disk:

        def start():
            command = [*disk.inside, *AVSR, "sweep", *inputs.arguments(tmp_path / "disk/out"), "--cpus=2"]
            return Process(command, tmp_path / "log")

        def progress(sweep, folder):
            def count():
                return len(list(disk.outside.glob(f"out/store/{folder}/[!.]*")))

            before = count()
            sweep.wait_until(lambda: count() > before, f"a new file in {folder}")

        def stopped(sweep, stop, status):
            members, agents = family(sweep.process), family(sweep.process, "Agent")
            stop()
            output = sweep.finish(status)
            if status == -signal.SIGKILL and alive(agents):  # by themselves, these two of Ray's take a minute
                kill(agents)
            wait_for(lambda: not alive(members), "Ray's processes to end", seconds=30)
            assert "Traceback" not in output, output
            return output

        with start() as sweep:
            progress(sweep, "index")
            output = stopped(sweep, disk.fill, 1)
            assert "the disk is full" in output
            assert "Searching" not in output
        disk.clear()
        with start() as sweep:
            progress(sweep, "stages/outcome")
            assert "the disk is full" in stopped(sweep, disk.fill, 1)
        disk.clear()
        with start() as sweep:
            progress(sweep, "stages/outcome")
            assert "interrupted" in stopped(sweep, lambda: os.killpg(sweep.process.pid, signal.SIGINT), 130)
        with start() as sweep:
            progress(sweep, "stages/outcome")
            stopped(sweep, sweep.process.kill, -signal.SIGKILL)
        with start() as sweep:
            sweep.finish()
        out = Store(shutil.copytree(disk.outside / "out", tmp_path / "out"))
    assert scores(out.read) == undisturbed.scores
    assert_logged_once(database_uri(tmp_path / "out/mlflow.db"), out.read)
