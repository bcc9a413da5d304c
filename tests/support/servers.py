"""Real servers on free loopback ports. Each can be killed and started again, and keeps its data."""

import secrets
import sys

import requests
import s3fs
import yaml

from tests.support.processes import Process, free_ports


class Server(Process):
    health = ""

    def start(self):
        super().start()
        try:
            self.wait_until(self.ready, f"{type(self).__name__} to answer")
        except BaseException:
            self.kill()
            raise

    def ready(self):
        return requests.get(self.url + self.health, timeout=5).ok


class SeaweedFS(Server):
    """An S3 server with the bucket `lab`. `env` is what a client needs."""

    health = "/healthz"

    def __init__(self, weed, folder):
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        key, self.secret = secrets.token_hex(8), secrets.token_hex(16)
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.files = s3fs.S3FileSystem(
            key=key,
            secret=self.secret,
            endpoint_url=self.url,
            client_kwargs={"region_name": "us-east-1"},
            use_listings_cache=False,
        )
        command = [weed, "server", f"-dir={folder}", "-s3", "-s3.port.iceberg=0"]
        command += ["-master.telemetry=false", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += ["-master.volumeSizeLimitMB=64", "-volume.max=100", "-master.peers=none"]
        super().__init__(
            [*command, *(f"-{name}={port}" for name, port in ports.items())], folder / "weed.log", env=self.env
        )
        self.files.mkdir("lab")


class Mlflow(Server):
    health = "/health"

    def __init__(self, folder, artifacts, env=None):
        (port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
        command += [f"--backend-store-uri=sqlite:///{folder}/server.db", f"--artifacts-destination={artifacts}"]
        super().__init__(
            command, folder / "mlflow.log", env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"} | (env or {})
        )


class Prometheus(Server):
    health = "/-/ready"

    def __init__(self, prometheus, folder, config):
        (port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{port}"
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        command = [prometheus, f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/series"]
        super().__init__([*command, f"--web.listen-address=127.0.0.1:{port}"], folder / "prometheus.log")

    def ask(self, path, **parameters):
        answer = requests.get(f"{self.url}/api/v1/{path}", parameters, timeout=30).json()
        assert answer["status"] == "success", answer
        return answer["data"]
