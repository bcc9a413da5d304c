"""The default sweep on one core, on two, and repeated, and its work in a plain loop. These are wall times."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from avsr.corpus.manifest import read_manifest
from avsr.front_end import extract
from avsr.scoring.errors import count_errors
from avsr.training.evaluator import Evaluator
from avsr.training.trainer import Trainer
from avsr_platform.experiments.file import read_experiment
from avsr_platform.preparation import prepare
from avsr_platform.results import RESULTS
from avsr_platform.search import search_here
from avsr_platform.store import Store
from tests.benchmarks.corpus import manifest_and_grammar, recognizer


class Shelf(dict):
    def load(self, stage, arguments):
        return self.get((stage, arguments))

    def save(self, stage, arguments, content):
        self[stage, arguments] = content


@contextmanager
def confined(cores):
    """Processes that start meanwhile have only this many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run_sweep(manifest, grammar, out, cores):
    """Its seconds, and the errors of each evaluation."""
    command = [sys.executable, "-m", "avsr_platform", "sweep", "--corpus", manifest, "--out", out]
    with confined(cores):
        start = time.perf_counter()
        done = subprocess.run([*command, *["--grammar", grammar] * bool(grammar)], capture_output=True, text=True)
        seconds = time.perf_counter() - start
    assert done.returncode == 0, done.stderr[-2000:]
    return seconds, pq.read_table(out / RESULTS)["errors"].to_pylist()


def plain_loop(manifest, grammar, out):
    """The same for the sweep's clips and evaluations, done in memory. Listing them from `out` is not timed."""
    experiment, store = read_experiment("search", {}), Store(out / "store")
    prepared = prepare(experiment, read_manifest(manifest), grammar, store, cluster=None)
    search_here(prepared.searches, prepared.lab)
    jobs = [
        (search.job(point, split), [row.words for row in search.rows[split]])
        for search in prepared.searches
        for split, points in (("heldout", search.points()), ("test", [search.best()]))
        for point in points
    ]
    (dataset,) = prepared.lab.datasets.values()
    evaluator = Evaluator(Trainer(dataset, Shelf()), Shelf())
    requests = {clip.key: clip.request for clip in prepared.extraction.clips.values()}

    cv2.setNumThreads(1)
    start = time.perf_counter()
    recordings = {}
    from_memory = patch(
        "avsr_platform.dataset.load_recordings", lambda _, clips, **__: [recordings[c.key] for c in clips]
    )
    with threadpool_limits(1), from_memory:
        for key, request in requests.items():
            recordings[key] = extract(request.media, request.source)
        errors = [count_errors(texts, evaluator.outcome(*job.arguments).hypotheses).errors for job, texts in jobs]
    return time.perf_counter() - start, errors


def run_plain_loop(manifest, grammar, out):
    with confined(1), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(plain_loop, manifest, grammar, out).result()


def compare(manifest, grammar):
    with tempfile.TemporaryDirectory() as folder:
        one, two = Path(folder, "one"), Path(folder, "two")
        runs = {
            "a cold sweep on one core": partial(run_sweep, manifest, grammar, one, 1),
            "a cold sweep on two cores": partial(run_sweep, manifest, grammar, two, 2),
            "the same again": partial(run_sweep, manifest, grammar, two, 2),
            "its work in a plain loop on one core": partial(run_plain_loop, manifest, grammar, one),
        }
        seconds, errors = zip(*(run() for run in runs.values()), strict=True)
    for name, own, counts in zip(runs, seconds, errors, strict=True):
        print(f"  {name:<52}{own:8.1f} s  ({sum(counts)} errors in {len(counts)} evaluations)")
    assert all(counts == errors[0] for counts in errors)
    on_one, on_two, repeated, plain = seconds
    return {
        "two_cores_vs_one": on_one / on_two,
        "work_share_of_sweep": plain / on_one,
        "cold_vs_repeated_sweep": on_two / repeated,
    }


def measure(data):
    recognizer(data, "audio", "frontal")  # so that no run pays for compiling the kernels
    return compare(*manifest_and_grammar(data))
