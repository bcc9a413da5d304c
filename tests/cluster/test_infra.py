"""The deployment files, by every check that needs no Docker engine, Kubernetes or Grafana."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

from avsr_platform import metrics, quiet
from avsr_platform.cluster import KEEP_MEMORY, ONE_THREAD
from tests.support.monitoring import ROOT, dashboard_panels, queries

INFRA = ROOT / "infra"


def read(name):
    return yaml.safe_load((INFRA / name).read_text())


@pytest.fixture(scope="module")
def compose(program, tmp_path_factory):
    def resolve(env_file):
        command = [program("docker-compose"), "-f", INFRA / "compose.yaml", "--env-file", env_file]
        return subprocess.run([*command, "config", "--format=json"], env={}, capture_output=True, text=True)

    return resolve


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    script = shutil.copy(INFRA / "make-secrets", tmp_path_factory.mktemp("secrets"))
    return Path(subprocess.check_output([sys.executable, script], text=True).strip())


@pytest.fixture(scope="module")
def services(compose, secrets):
    result = compose(secrets)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def test_the_stack_does_not_start_without_secrets_of_its_own(compose, secrets, services):
    assert "run infra/make-secrets" in compose("/dev/null").stderr
    assert secrets.stat().st_mode & 0o777 == 0o600
    for service in services.values():
        for name, value in service.get("environment", {}).items():
            if re.search("TOKEN|PASSWORD|KEY", name):
                assert f"={value}\n" in secrets.read_text()


def test_ports_are_published_on_loopback_and_mounted_files_exist(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    volumes = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert {Path(volume["source"]).exists() for volume in volumes if volume["type"] == "bind"} == {True}


def test_ray_and_mlflow_accept_their_command_lines(services):
    from mlflow.cli import server
    from ray.scripts.scripts import start

    launcher = read("ray-cluster.yaml")
    lines = [launcher[f"{node}_start_ray_commands"][-1].rpartition("&&")[2] for node in ("head", "worker")]
    for words in [*map(shlex.split, lines), services["head"]["command"], services["worker"]["command"]]:
        assert start.make_context("start", words[2:]).params["metrics_export_port"] == 8080
    assert server.make_context("server", services["mlflow"]["command"][2:]).params["port"] == 5000


def test_the_image_copies_what_exists_and_is_as_quiet_as_the_package():
    lines = (INFRA / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    instructions = [shlex.split(line) for line in lines if line.startswith(("COPY", "ENV"))]
    copied = {source for words in instructions if words[0] == "COPY" for source in words[1:-1]}
    assert {name for name in copied if not (ROOT / name).exists()} == set()
    assert copied == set(re.findall(r"(?m)^!(.+)", (INFRA / "Dockerfile.dockerignore").read_text()))
    environment = dict(word.split("=", 1) for words in instructions if words[0] == "ENV" for word in words[1:])
    assert environment == quiet.SILENCE | ONE_THREAD | KEEP_MEMORY | {"RAY_AUTH_MODE": "token"}


def test_kuberay_pods_are_valid_and_the_job_finds_its_cluster():
    cluster, job = read("kuberay/cluster.yaml"), read("kuberay/job.yaml")
    for group in [cluster["spec"]["headGroupSpec"], *cluster["spec"]["workerGroupSpecs"]]:
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}} | group["template"]
        kubernetes_validate.validate(pod, "1.33", strict=True)
    assert cluster["spec"]["authOptions"] == {"mode": "token"}
    assert f"ray=={cluster['spec']['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()
    assert job["spec"]["clusterSelector"] == {"ray.io/cluster": cluster["metadata"]["name"]}
    assert (ROOT / job["spec"]["entrypoint"].split()[0].removeprefix("/app/")).exists()


def test_the_launcher_accepts_its_file():
    config = prepare_config(read("ray-cluster.yaml"))
    validate_config(config)
    assert config["max_workers"] == 2


def test_dashboards_use_the_provisioned_source_and_show_every_metric():
    (source,) = read("grafana/datasource.yml")["datasources"]
    assert {panel["datasource"]["uid"] for panel in dashboard_panels()} == {source["uid"]}
    exported = {*metrics.GAUGES, *(f"{name}_total" for name in metrics.COUNTERS)}
    assert set(re.findall(r"ray_avsr_(\w+)", " ".join(queries()))) == exported
