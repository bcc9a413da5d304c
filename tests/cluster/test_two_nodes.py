"""One sweep on two Ray nodes with S3, an MLflow server and Prometheus, through every fault but a full disk.

The head has no CPUs, so all work is on the worker node, which shares no folder with it.
"""

import json
import time
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from tests.support.monitoring import ALERTS, ROOT, alert_rules, queries
from tests.support.nodes import WorkerNode, head
from tests.support.processes import alive, family, kill
from tests.support.servers import Mlflow, Prometheus
from tests.support.sweeps import assert_logged_once, scores

pytestmark = pytest.mark.timeout(1200)

OUTAGE_SECONDS = 20
QUICK_RAY = {"RAY_metrics_report_interval_ms": "1000", "RAY_health_check_period_ms": "1000"}
SHARDS, OUTCOMES = "index", "stages/outcome"


class Site:
    """The servers, and the faults that can befall them."""

    def __init__(self, stack, s3, prometheus, folder):
        self.s3, self._stack, self._folder, self.began = s3, stack, folder, time.time()
        self.mlflow = stack.enter_context(Mlflow(folder, "s3://lab/mlflow", s3.env))
        env = s3.env | QUICK_RAY | {"MLFLOW_TRACKING_URI": self.mlflow.url}
        self.head = stack.enter_context(head("--node-ip-address=127.0.0.2", "--num-cpus=0", env=env))
        self.worker = stack.enter_context(WorkerNode(self.head, folder.parent, folder / "worker.log"))
        config = yaml.safe_load((ROOT / "infra/prometheus.yml").read_text())
        config |= {"global": {"scrape_interval": "2s", "evaluation_interval": "5s"}, "rule_files": [str(ALERTS)]}
        (job,) = config["scrape_configs"]
        del job["dns_sd_configs"]
        job["static_configs"] = [{"targets": [f"127.0.0.2:{self.head.metrics_port}", self.worker.metrics]}]
        job["authorization"]["credentials_file"] = str(self.head.token_file)
        self.prometheus = stack.enter_context(Prometheus(prometheus, folder, config))
        self.outputs = []

    def read(self, name):
        return self.s3.files.cat_file(f"lab/out/{name}")

    def stored(self, folder):
        return self.s3.files.find(f"lab/out/store/{folder}")

    def submit(self, arguments):
        self.job = self._stack.enter_context(self.head.submit(arguments, self._folder / f"job{len(self.outputs)}.log"))

    def await_more(self, folder):
        before = len(self.stored(folder))
        self.job.wait_until(lambda: len(self.stored(folder)) > before, f"a new file in {folder}")

    @contextmanager
    def paused(self):
        """The driver hands out no work while faults are prepared, however long that takes."""
        driver = family(self.head.process, "jobs/sweep.py")
        for process in driver:
            process.suspend()
        yield
        for process in alive(driver):
            process.resume()

    def finish(self, status):
        self.outputs.append(self.job.finish(status))

    def kill_driver(self):
        kill(family(self.head.process, "jobs/sweep.py"))
        self.finish(1)

    def actors(self, name):
        return family(self.worker.process, f"ray::{name}") + family(self.head.process, f"ray::{name}")

    def replace_worker(self):
        self.worker.kill()
        self.worker.start()

    def truncate_shards(self, count):
        for shard in self.stored("shards")[:count]:
            self.s3.files.pipe_file(shard, self.s3.files.cat_file(shard)[:5000])

    def outage(self, *servers):
        for server in servers:
            server.kill()
        back = time.monotonic() + OUTAGE_SECONDS
        self.job.wait_until(lambda: time.monotonic() > back, "the outage to end")
        for server in servers:
            server.start()


@pytest.fixture(scope="module")
def site(s3, program, inputs, tmp_path_factory):
    s3.files.put(f"{inputs.manifest.parent}/", "lab/corpus/", recursive=True)
    arguments = inputs.arguments("s3://lab/out", corpus="s3://lab/corpus/corpus.csv")
    with ExitStack() as stack:
        site = Site(stack, s3, program("prometheus"), tmp_path_factory.mktemp("site"))

        site.submit(arguments)  # faults during the extraction
        site.await_more(SHARDS)
        with site.paused():
            kill(site.actors("ExtractionActor")[:1])
        site.outage(s3, site.mlflow)
        site.await_more(SHARDS)
        with site.paused():
            site.replace_worker()
        site.await_more(SHARDS)
        site.kill_driver()
        site.truncate_shards(1)

        site.submit(arguments)  # faults during the search
        site.await_more(OUTCOMES)
        trials = site.job.wait_until(lambda: site.actors("Trial"), "a trial to start")
        with site.paused():
            kill(trials)
            site.truncate_shards(2)
            kill(site.actors("LabActor"))
        site.await_more(OUTCOMES)
        with site.paused():
            site.replace_worker()
        site.await_more(OUTCOMES)
        site.kill_driver()

        site.submit(arguments)
        site.await_more(OUTCOMES)
        site.mlflow.kill()
        site.outage(s3)
        site.job.wait_until(lambda: "MLflow (" in site.job.output, "the job to miss MLflow")
        site.mlflow.start()
        site.finish(0)
        yield site


def test_the_scores_are_those_of_an_undisturbed_local_run(site, undisturbed):
    assert scores(site.read) == undisturbed.scores


def test_the_faults_fell_where_they_were_meant_to(site):
    extraction, search, last = site.outputs
    assert "does not answer" in extraction
    assert "Searching" not in extraction
    assert "is damaged and will be rebuilt" in search
    assert "Testing" not in search
    assert "S3 (s3://lab/out/store) does not answer" in last
    assert "1 of 90 clips are set aside" in last, "no clip may be blamed for a fault"


def test_mlflow_has_each_run_once_and_no_secret(site):
    runs = assert_logged_once(site.mlflow.url, site.read)
    artifacts = site.s3.files.cat(site.s3.files.find("lab/mlflow"))
    assert {"report.html", "hypotheses.txt", "MLmodel"} <= {name.rpartition("/")[2] for name in artifacts}
    logged = json.dumps([run.to_dictionary() for run in runs], default=str).encode() + b"".join(artifacts.values())
    for secret in (site.s3.secret, site.head.token_file.read_text().strip()):
        assert secret.encode() not in logged


def test_tune_keeps_its_state_on_s3(site):
    assert site.stored("tune")


@pytest.mark.parametrize("query", queries())
def test_each_dashboard_and_alert_query_returns_data(site, query):
    assert site.prometheus.ask("query_range", query=query, start=site.began, end=time.time(), step=2)["result"]


def test_prometheus_evaluates_the_alert_rules(site):
    (group,) = site.prometheus.ask("rules")["groups"]
    assert {rule["name"]: rule["health"] for rule in group["rules"]} == {rule["alert"]: "ok" for rule in alert_rules()}
