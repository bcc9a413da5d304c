import subprocess
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

from avsr.errors import AvsrError
from avsr_platform.mlflow_store import database_uri
from avsr_platform.runs import Run, SweepLog
from avsr_platform.store import Store
from tests.support.processes import free_ports

RUNS = [
    Run(f"key '{n}'", f"F80+R'{n}", {"λ": n, "weight (cam=2)": 0.5}, {"study": "a"}, {"wer": n / 2}, f"u{n}\tone\n")
    for n in range(3)
]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """One database for all, since making one takes seconds."""
    return Store(tmp_path_factory.mktemp("runs") / "100% my out?")


@pytest.fixture(autouse=True)
def own_experiment(request, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", request.node.name)


@pytest.fixture
def sweep(out, request):
    return lambda **params: SweepLog(out, key=request.node.name, name="sweep", params=params)


@pytest.fixture
def client(out):
    return lambda: MlflowClient(database_uri(Path(out.url("mlflow.db"))))


@pytest.fixture
def logged(client, request):
    def runs():
        experiment = client().get_experiment_by_name(request.node.name)
        return {run.info.run_name: run for run in client().search_runs([experiment.experiment_id])}

    return runs


def test_children_hang_under_the_parent_with_their_values(sweep, logged, client, tmp_path):
    with sweep(corpus="c.csv") as log:
        ids = log.record(RUNS)
        log.summary({"best_wer": 0.0})
        log.artifact("report.html", b"<p>")
    runs = logged()
    child = runs["F80+R'1"]
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    assert (child.info.run_id, child.data.tags["mlflow.parentRunId"]) == (ids[1], runs["sweep"].info.run_id)
    assert (child.data.params, child.data.metrics) == ({"λ": "1", "weight _cam_2_": "0.5"}, {"wer": 0.5})
    assert runs["sweep"].data.metrics == {"best_wer": 0.0}
    assert Path(client().download_artifacts(ids[1], "hypotheses.txt", tmp_path)).read_text() == "u1\tone\n"
    assert Path(client().download_artifacts(log.run_id, "report.html", tmp_path)).read_bytes() == b"<p>"
    assert log.link(ids[1]) == f"http://127.0.0.1:5000/#/experiments/{child.info.experiment_id}/runs/{ids[1]}"


def test_resuming_after_a_kill_makes_no_duplicates_and_leaves_none_running(sweep, logged, client):
    killed = sweep(corpus="here.csv").__enter__()
    first = killed.record(RUNS[:2])
    client().update_run(first[1], status="RUNNING")
    with sweep(corpus="moved.csv") as log:
        assert log.record(RUNS + RUNS)[:2] == first
    assert len(client().search_runs([logged()["sweep"].info.experiment_id])) == 4
    assert {run.info.status for run in logged().values()} == {"FINISHED"}
    assert len(client().get_metric_history(first[1], "wer")) == 1


@pytest.mark.parametrize(("error", "status"), [(AvsrError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_an_error_ends_the_parent(sweep, logged, error, status):
    with pytest.raises(error), sweep():
        raise error
    assert logged()["sweep"].info.status == status


def test_a_repeat_imports_no_mlflow_until_the_database_changes(out, client):
    script = (
        "import sys; from avsr_platform.runs import Run, Store, SweepLog\n"
        "with SweepLog(Store(sys.argv[1]), key='repeat', name='s', params={}) as log:\n"
        "    print(*log.record([Run('a', 'a')]), log.artifact('x', b'x'), 'mlflow' in sys.modules)"
    )

    def repeat():
        with SweepLog(out, key="repeat", name="s", params={}) as log:
            log.artifact("x", b"x")
            return log.record([Run("a", "a")])[0]

    first = repeat()
    assert subprocess.check_output([sys.executable, "-c", script, out.url()], text=True) == f"{first} None False\n"
    client().delete_run(first)
    assert repeat() != first


def test_no_secret_is_logged(sweep, logged, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "very/secret+value")
    with sweep(corpus="https://me:p@ss@host/c.csv?signature=1", command="sweep --note very/secret+value"):
        pass
    assert logged()["sweep"].data.params == {"corpus": "https://host/c.csv", "command": "sweep --note [hidden]"}


def test_a_remote_folder_needs_a_server():
    with pytest.raises(AvsrError, match="Set MLFLOW_TRACKING_URI"):
        SweepLog(Store("s3://lab/out"), key="k", name="s", params={})


def test_a_server_that_stays_away_is_named_without_its_password(sweep, monkeypatch):
    (port,) = free_ports(1)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@127.0.0.1:{port}")
    monkeypatch.setenv("AVSR_PATIENCE", "0")
    with pytest.raises(AvsrError, match=rf"MLflow \(http://127.0.0.1:{port}\) has not answered"), sweep():
        pass


def test_a_damaged_database_is_explained(tmp_path):
    (tmp_path / "mlflow.db").write_bytes(b"not a database" * 100)
    with pytest.raises(AvsrError, match="delete it"), SweepLog(Store(tmp_path), key="k", name="s", params={}):
        pass
