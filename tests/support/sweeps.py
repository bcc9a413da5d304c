"""A sweep small enough to run many times, and ways to look at what it did."""

import io
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
from mlflow import MlflowClient

from avsr.corpus.manifest import read_manifest
from avsr.corpus.synthetic.generator import generate
from avsr_platform.runs import KEY_TAG

AVSR = (sys.executable, "-m", "avsr_platform")
EXPERIMENT = """
gaussians = 2

[[study]]
name = "features"
train = "F"
search = { P = [8, 12, 20], J = [0, 2] }

[[study]]
name = "regression"
after = "features"
train = "F"
test = "R'"
search = { lambda = [1, 100, 1e4] }

[[study]]
name = "step 0"
after = "regression"
train = "A&F"
snr_db = [0]
search = { weights = { step = 0.25 } }
""" + "".join(
    f'[[study]]\nname = "step {n}"\nafter = "step {n - 1}"\ntrain = "F"\nsearch = {{ penalty = [{n}, {10 * n + 1}] }}\n'
    for n in range(1, 13)
)
"""Each study waits for the driver to finish the one before, so a search cannot end before a test's faults are in."""


@dataclass(frozen=True)
class Inputs:
    experiment: Path
    manifest: Path
    bad_clip: str

    def arguments(self, out, *, corpus=None):
        return [self.experiment, "--corpus", corpus or self.manifest, "--out", out]


def make_inputs(folder):
    """Thirty synthetic utterances, one of which has a broken side view."""
    manifest = generate(folder / "corpus", talkers=2, utterances=30)
    broken = Path(read_manifest(manifest).split("train")[-1].media["right"])
    broken.write_bytes(b"not a video")
    (folder / "tiny.toml").write_text(EXPERIMENT)
    return Inputs(folder / "tiny.toml", manifest, broken.name)


def scores(read):
    """Every setting, score and hypothesis of a sweep. `read` gives the bytes of one of its files."""
    tables = [pq.read_table(io.BytesIO(read(name))) for name in ("results.parquet", "hypotheses.parquet")]
    return [table.drop_columns("run_id").to_pylist() for table in tables]


def assert_logged_once(uri, read):
    """MLflow has one finished parent, and one finished child for each row of the results. Returns the runs."""
    client = MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name("avsr").experiment_id])
    children = {run.info.run_id for run in runs if "mlflow.parentRunId" in run.data.tags}
    assert children == set(pq.read_table(io.BytesIO(read("results.parquet")))["run_id"].to_pylist())
    assert Counter(run.info.status for run in runs) == {"FINISHED": len(children) + 1}
    assert len({run.data.tags[KEY_TAG] for run in runs}) == len(runs)
    return runs


def traced(trace):
    """What to put before a command so that `trace` lists each address that it or a descendant uses, if it can."""
    options = ["--follow-forks", "--seccomp-bpf", "-qq", "--trace=connect,bind,sendto,sendmsg,sendmmsg", "-o", trace]
    return ["strace", *options] if shutil.which("strace") else []


def assert_loopback_only(trace):
    text = trace.read_text(errors="replace")
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', text))
    assert "127.0.0.1" in addresses
    assert addresses - {"127.0.0.1", "::ffff:127.0.0.1", "::1"} == set()
    assert "htons(53)" not in text, "a name was looked up"
