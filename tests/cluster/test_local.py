"""A whole sweep on one machine: in local mode, through `ray job submit`, and installed elsewhere."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from avsr.corpus.manifest import read_manifest, write_manifest
from avsr.recognizer import Recognizer
from avsr_platform.cli import main
from avsr_platform.mlflow_store import database_uri
from avsr_platform.results import SCORES
from avsr_platform.store import Store
from tests.support.monitoring import ROOT
from tests.support.nodes import head
from tests.support.processes import Process
from tests.support.sweeps import AVSR, assert_logged_once, assert_loopback_only, scores, traced


def test_a_bad_clip_is_named_and_every_result_is_logged(undisturbed, inputs):
    assert "1 of 90 clips are set aside" in undisturbed.output
    assert inputs.bad_clip in undisturbed.output
    assert "Warning" not in undisturbed.output
    assert len({row["errors"] for row in undisturbed.scores[0]}) > 2, "equal scores would prove little"
    assert_logged_once(database_uri(undisturbed.out / "mlflow.db"), Store(undisturbed.out).read)


def test_a_local_sweep_uses_no_address_but_loopback(undisturbed, program):
    program("strace")
    assert_loopback_only(undisturbed.trace)


def test_a_repeated_sweep_needs_neither_ray_nor_mlflow(undisturbed, inputs, tmp_path):
    script = (
        "import sys; from avsr_platform.cli import main; main(sys.argv[1:]); print({'ray', 'mlflow'} & {*sys.modules})"
    )
    with Process(
        [sys.executable, "-c", script, "sweep", *inputs.arguments(undisturbed.out)], tmp_path / "log"
    ) as again:
        assert "set()" in again.finish().splitlines()
    assert scores(Store(undisturbed.out).read) == undisturbed.scores


def test_other_test_transcripts_change_no_model_and_no_choice(undisturbed, inputs, tmp_path):
    corpus = read_manifest(inputs.manifest)
    rows = [replace(row, words=("one", "unheard")) if row.split == "test" else row for row in corpus.utterances]
    write_manifest(tmp_path / "corpus.csv", rows, corpus.streams)
    for folder in ("shards", "index"):
        shutil.copytree(undisturbed.out / "store" / folder, tmp_path / "out/store" / folder)
    with Process(
        [*AVSR, "sweep", *inputs.arguments(tmp_path / "out", corpus=tmp_path / "corpus.csv")], tmp_path / "log"
    ) as sweep:
        sweep.finish()

    def models(out):
        return {file.read_bytes() for file in [*out.glob("store/stages/model/*"), *out.glob("model/*")]}

    assert models(tmp_path / "out") == models(undisturbed.out)
    for ours, theirs in zip(scores(Store(tmp_path / "out").read)[0], undisturbed.scores[0], strict=True):
        changed = {name for name in ours if ours[name] != theirs[name]}
        assert {"words"} <= changed <= SCORES.keys() if ours["split"] == "test" else not changed


def test_compare_tests_two_runs_against_each_other(undisturbed, capsys):
    rows = [row for row in pq.read_table(undisturbed.out / "results.parquet").to_pylist() if row["split"] == "heldout"]
    best, worst = (pick(rows, key=lambda row: row["wer"]) for pick in (min, max))
    assert main(["compare", best["run_id"][:8], worst["run_id"], f"--out={undisturbed.out}", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["bootstrap"]["points"] == pytest.approx(best["wer"] - worst["wer"])
    assert (found["origin"], found["mapsswe"]["z"] < 0) == ("synthetic", True)
    assert main(["compare", "", worst["run_id"], f"--out={undisturbed.out}"]) == 1
    assert "name one" in capsys.readouterr().err


def test_the_logged_model_transcribes_in_a_new_process(undisturbed, inputs):
    uri = database_uri(undisturbed.out / "mlflow.db")
    (model,) = undisturbed.out.glob("artifacts/*/artifacts/model")
    recognizer = Recognizer.load(undisturbed.out / "model")
    row = read_manifest(inputs.manifest).split("train")[0]
    media = {stream: row.media[stream] for stream in recognizer.sources}
    script = (
        "import mlflow, pandas\n"
        f"mlflow.set_tracking_uri({uri!r})\n"
        f"model = mlflow.pyfunc.load_model('runs:/{model.parents[1].name}/model')\n"
        f"print(*model.predict({media!r}), *model.predict(pandas.DataFrame([{media!r}])), sep='\\n')"
    )
    said = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert said == 2 * [" ".join(recognizer.transcribe(media).words)] != ["", ""]
    assert [path.name for path in model.rglob("*.p*k*l*")] == []


@pytest.fixture(scope="module")
def submitted(inputs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("submitted")
    with head(wrapper=traced(folder / "trace")) as cluster:
        job = cluster.submit(inputs.arguments(folder / "out"), folder / "log")
        with job:
            job.finish()
    return folder


def test_ray_job_submit_gives_the_same_scores(submitted, undisturbed):
    assert scores(Store(submitted / "out").read) == undisturbed.scores


def test_the_head_uses_no_address_but_loopback(submitted, program):
    program("strace")
    assert_loopback_only(submitted / "trace")


def install(source, folder):
    """Install with no network, and return the environment in which that copy comes before the checkout."""
    command = [sys.executable, "-m", "pip", "install", "--isolated", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*command, "--disable-pip-version-check", "--quiet", "--target", folder, source], check=True)
    return {"PYTHONPATH": str(folder)}


def sweep_installed(source, arguments, folder):
    env = install(source, folder / "site")
    where = "import avsr, avsr_platform; print(avsr.__file__, avsr_platform.__file__)"
    files = subprocess.check_output([sys.executable, "-c", where], env=env, cwd=folder, text=True).split()
    assert {Path(file).parents[1] for file in files} == {folder / "site"}
    with Process([folder / "site/bin/avsr", "sweep", *arguments], folder / "log", env=env, cwd=folder) as sweep:
        sweep.finish()
    return scores(Store(folder / "out").read)


def test_a_built_wheel_with_one_worker_gives_the_same_scores(inputs, undisturbed, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert sweep_installed(wheel, [*inputs.arguments("out"), "--cpus=1"], tmp_path) == undisturbed.scores


def test_a_copy_from_a_git_url_sweeps_on_a_shared_store(inputs, undisturbed, program, tmp_path):
    """The repository is made from the working tree, so that this tests what is about to be committed."""
    repository = tmp_path / "repository"
    for name in ("avsr", "platform"):
        shutil.copytree(ROOT / name, repository / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = [program("git"), "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Test"]):
        subprocess.run([*git, *command], check=True, env={})
    arguments = [*inputs.arguments("out"), "--store", undisturbed.out / "store"]
    assert sweep_installed(f"git+{repository.as_uri()}", arguments, tmp_path) == undisturbed.scores
