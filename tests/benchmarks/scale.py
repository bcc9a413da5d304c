"""A cold sweep on GRID and on ten times GRID: `python -m tests.benchmarks.scale`. Linux only; these are wall times.

The copies differ in a padding box at the end of each MP4 file, so none is a cache hit.
"""

import argparse
import struct
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from avsr.corpus.manifest import read_manifest, write_manifest
from avsr_platform.store import Store
from tests.benchmarks.__main__ import HOW_TO_GET_GRID, find_data
from tests.support.processes import Process, family
from tests.support.sweeps import AVSR


def multiply(corpus, times, folder):
    rows = []
    for copy in range(times):
        for row in corpus.utterances:
            paths = {path: folder / f"{copy}_{Path(path).name}" for path in row.media.values()}
            for path, new in paths.items():
                new.write_bytes(Path(path).read_bytes() + struct.pack(">I4sI", 12, b"free", copy))
            media = {stream: str(paths[path]) for stream, path in row.media.items()}
            rows.append(replace(row, id=f"{copy}_{row.id}", media=media))
    write_manifest(folder / "corpus.csv", rows, corpus.streams)
    return sum(len(row.media) for row in rows)


def role(process):
    title = process.cmdline()[0]
    return "extraction" if "Extraction" in title else "workers" if title.startswith(("ray::_", "ray::Lab")) else None


def gigabytes(status, name):
    return int(status.split(f"{name}:")[1].split()[0]) / 1e6


def measure_sweep(corpus, times, experiment):
    """Print the time, and each kind of process's CPU time and peak memory. Returns the time."""
    with tempfile.TemporaryDirectory() as name:
        folder, seen = Path(name), {}
        clips = multiply(corpus, times, folder)
        arguments = [experiment, "--corpus", folder / "corpus.csv", "--grammar=grid", "--out", folder / "out"]
        start = time.perf_counter()
        with Process([*AVSR, "sweep", *arguments], folder / "log") as sweep:
            while sweep.process.poll() is None:
                for process in family(sweep.process):
                    with suppress(psutil.Error, OSError, LookupError):
                        kind = "driver" if process == sweep.process else role(process) or seen[process][0]
                        status = Path(f"/proc/{process.pid}/status").read_text()
                        now, shared, peak = (gigabytes(status, name) for name in ("VmRSS", "RssShmem", "VmHWM"))
                        own = max(now - shared, seen[process][2] if process in seen else 0)
                        seen[process] = kind, sum(process.cpu_times()[:2]), own, peak
                time.sleep(0.2)
            sweep.finish()
        seconds = time.perf_counter() - start
        store = Store(folder / "out/store")
        assert sum(len(store.load_json(index)["clips"]) for index in store.sizes("index")) == clips
        shards = sum(store.sizes("shards").values())
    print(f"{len(corpus.utterances) * times} utterances: {seconds:.0f} s, {shards / 1e9:.2f} GB of shards")
    for kind in ("driver", "extraction", "workers"):
        _, cpu, own, peak = zip(*(entry for entry in seen.values() if entry[0] == kind), strict=True)
        print(f"  {kind:<12}{sum(cpu):8.0f} CPU s, peak {max(own):.2f} GB; {max(peak):.2f} with Ray's shared objects")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", default="search")
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use only every Nth utterance")
    options = parser.parse_args()
    corpus = read_manifest((find_data() or sys.exit(HOW_TO_GET_GRID)) / "grid/corpus.csv")
    corpus = replace(corpus, utterances=corpus.utterances[:: options.every])
    small, large = (measure_sweep(corpus, times, options.experiment) for times in (1, options.times))
    print(f"{options.times} times the clips took {large / small:.1f} times as long")


if __name__ == "__main__":
    main()
