"""Extraction on a private Ray."""

import os
import signal
import time
from pathlib import Path
from unittest.mock import patch

import grpc
import psutil
import pytest
import ray

from avsr.errors import AvsrError
from avsr.recording import Source
from avsr_platform.cluster import connect
from avsr_platform.extraction import extract_corpus
from avsr_platform.store import Store
from tests.support.processes import wait_for
from tests.support.sounds import noises


@pytest.fixture(scope="module", autouse=True)
def private_ray():
    with patch.dict(os.environ, AVSR_CLIP_TIMEOUT="3"), connect(cpus=2):
        yield


def extract(tmp_path, count, before_clip):
    def front_end(path, source):
        from avsr.front_end import extract

        before_clip(Path(path).stem)
        return extract(path, source)

    corpus = noises(tmp_path / "corpus", count)
    return extract_corpus(Store(tmp_path), corpus, {"audio": Source("audio")}, cluster=ray.nodes, front_end=front_end)


def test_clips_that_crash_or_hang_are_set_aside_but_not_one_whose_worker_was_killed(tmp_path):
    def misbehave(name):
        if name == "4":
            os.kill(os.getpid(), signal.SIGSEGV)
        if name == "9":
            time.sleep(600)
        if name == "16" and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    result = extract(tmp_path, 24, misbehave)
    assert result.failures == {
        (name, "audio"): f"{tmp_path}/corpus/{name}.wav crashed or hung its worker 3 times" for name in "49"
    }
    assert len(result.clips) == 22
    assert (tmp_path / "killed").exists()
    wait_for(lambda: ray.available_resources().get("CPU") == 2, "the actors to be released")


def test_a_message_from_a_worker_arrives_bare_and_the_actors_are_released(tmp_path):
    def refuse(name):
        raise AvsrError("the weights are missing")

    with pytest.raises(AvsrError, match=r"^the weights are missing$"):
        extract(tmp_path, 4, refuse)
    wait_for(lambda: ray.available_resources().get("CPU") == 2, "the actors to be released")


def test_workers_have_the_users_home_and_one_thread():
    @ray.remote
    def surroundings():
        import avsr_platform  # noqa: F401

        return str(Path.home()), os.environ["OPENBLAS_NUM_THREADS"]

    assert ray.get(surroundings.remote()) == (str(Path.home()), "1")
    assert not (Path.home() / "ray_bootstrap_config.yaml").exists()


def test_a_private_ray_listens_on_loopback_and_wants_its_token():
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for each in psutil.net_connections() if each.pid in {process.pid for process in family}]
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    with grpc.insecure_channel(ray.get_runtime_context().gcs_address) as channel:
        ask = channel.unary_unary("/ray.rpc.NodeInfoGcsService/GetClusterId")
        with pytest.raises(grpc.RpcError) as refusal:
            ask(b"", timeout=30)
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
        assert ask(b"", timeout=30, metadata=[("authorization", f"Bearer {os.environ['RAY_AUTH_TOKEN']}")])
