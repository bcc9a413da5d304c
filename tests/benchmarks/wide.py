"""Each feature on a small and a large input, as users call it: `python -m tests.benchmarks.wide [GROUP...]`.

Every figure is the wall time of a whole process, start-up included, and that process's peak memory. Inputs are kept
in build/bench/wide. The long clip is a GRID sentence repeated, and the large vocabularies are synthetic features.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from avsr.corpus.manifest import read_manifest
from avsr.formats.htk import write_htk
from tests.benchmarks.__main__ import HOW_TO_GET_GRID, find_data
from tests.benchmarks.corpus import BUILD, STORE
from tests.benchmarks.front_end import write_1080p
from tests.support.sweeps import AVSR

KEPT = BUILD / "bench" / "wide"
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A process's peak memory starts at its parent's, so a small parent is needed."""


def timed(name, *command):
    start = time.perf_counter()
    done = subprocess.run([*python(METER), *map(str, command)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    print(f"  {name:<60}{time.perf_counter() - start:8.1f} s{int(done.stdout) / 1e6:7.2f} GB", flush=True)


def python(code):
    return sys.executable, "-c", code


def train(manifest, streams, model, **settings):
    call = f"train({str(manifest)!r}, {streams}, store={STORE!r}, **{settings}).save({str(model)!r})"
    return python(f"from avsr_platform.training import train; {call}")


def kept(name, make):
    if not (KEPT / name).exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        make(KEPT / name)
    return KEPT / name


def clips(grid):
    short = read_manifest(grid).split("heldout")[0].media["frontal"]

    def repeated(path):
        subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", "199", "-i", short, "-c", "copy", path], check=True)

    def large(path):
        write_1080p(short, path.with_suffix(""))

    return {"3 s": short, "10 min": kept("long.mp4", repeated), "3 s of 1080p": kept("large.mp4", large)}


def write_vocabulary(words, folder):
    """4,000 utterances of six words, each word a walk through nine points of its own."""
    random, rows = np.random.default_rng(0), ["id,speaker,split,text,audio:features"]
    points = random.normal(size=(words + 1, 9, 40))
    folder.mkdir()
    for number, split in enumerate(["train"] * 3600 + ["heldout"] * 200 + ["test"] * 200):
        said = random.integers(words, size=6)
        means = np.concatenate(points[[words, *said, words]])
        frames = np.repeat(means, random.integers(2, 6, len(means)), axis=0)
        write_htk(folder / f"{number}.htk", frames + random.normal(0, 2, frames.shape), 100)
        rows.append(f"{number},one,{split},{' '.join(f'w{word}' for word in said)},{number}.htk")
    (folder / "corpus.csv").write_text("\n".join(rows))


def commands(grid, scratch):
    timed("avsr --help", *AVSR, "--help")
    timed("check 800 utterances, quickly", *AVSR, "check", grid, "--quick")
    timed("check 800 utterances", *AVSR, "check", grid)
    timed("export 800 utterances' sound", *AVSR, "export", "kaldi", "--corpus", grid, "--stream=audio", "-o", scratch)


def scoring(_, scratch):
    random = np.random.default_rng(0)
    for count in (100, 100_000):
        said = random.integers(1000, size=(count, 10))
        for name, words in (("ref", said), ("hyp", said + (random.random(said.shape) < 0.1))):
            (scratch / name).write_text("".join(f"u{i} {' '.join(map(str, row))}\n" for i, row in enumerate(words)))
        timed(f"score {count:,} utterances", *AVSR, "score", scratch / "ref", scratch / "hyp")


def tracking(grid, _):
    for name, clip in clips(grid).items():
        timed(f"track {name}", *AVSR, "track", clip, "--json")
        call = f"from avsr.tracking.tracker import track_mouth; track_mouth({str(clip)!r}, view='frontal')"
        timed(f"track {name}, from Python, with the view given", *python(call))


def transcribing(grid, _):
    for recipe, streams in (("paper", ["frontal"]), ("best", ["audio", "frontal"])):
        model = kept(recipe, lambda path: subprocess.run(train(grid, streams, path, recipe=recipe), check=True))  # noqa: B023
        name = f"transcribe ({recipe}, {'+'.join(streams)})"
        for length, clip in clips(grid).items():
            timed(f"{name} {length}", *AVSR, "transcribe", "--model", model, clip)
        timed(f"{name} 800 utterances", *AVSR, "transcribe", "--model", model, "--corpus", grid)


def training(grid, scratch):
    """The clips are extracted already, and nothing else is."""
    subprocess.run(train(grid, ["audio", "frontal"], scratch, recipe="paper", weights=[0.5, 0.5]), check=True)
    sizes = [{"P": 10}, {"P": 70}, {"gaussians": 1}, {"gaussians": 32}]
    networks = [{"networks": 1}, {"networks": 1, "augment": True}, {"networks": 1, "augment": True, "N": 60}]
    best, known = {"recipe": "best"}, {"snr_db": 0, "equalise": False}
    for streams, systems in (
        (["frontal"], [*sizes, {}, *networks, best]),
        (["audio", "frontal"], [known, known | {"train_noise": True}, best | known | {"reliability": False}, best]),
    ):
        for settings in systems:
            shutil.rmtree(Path(STORE, "stages"))
            name = ", ".join([f"train {'+'.join(streams)}", *(f"{key}={value}" for key, value in settings.items())])
            timed(name, *train(grid, streams, scratch, **{"grammar": "grid", "recipe": "paper"} | settings))


def vocabulary(_, scratch):
    for words in (11, 1000):
        manifest = kept(f"words{words}", lambda folder: write_vocabulary(words, folder)) / "corpus.csv"  # noqa: B023
        for recipe in ("paper", "best"):
            shutil.rmtree(Path(STORE, "stages"), ignore_errors=True)
            name = f"{words:,} words ({recipe})"
            timed(f"train on 3,600 utterances of {name}", *train(manifest, ["audio"], scratch, recipe=recipe, states=9))
            arguments = "--model", scratch, "--corpus", manifest, "--split=test"
            timed(f"transcribe 200 utterances of {name}", *AVSR, "transcribe", *arguments)


def runs(grid, scratch):
    """The driver's memory."""
    for count in (20, 2000):
        experiment = scratch / "many.toml"
        experiment.write_text(f'[[study]]\nname = "many"\ntrain = "F"\npenalty = {list(range(count // 2))}\n')
        arguments = "--corpus", grid, "--grammar=grid", "--store", STORE, "--out", scratch / str(count)
        for name in ("sweep and report", "the same again"):
            timed(f"{count:,} runs: {name}", *AVSR, "sweep", experiment, *arguments)


def interfaces(grid, scratch):
    """A cold default sweep. The job's memory is only that of the client."""
    arguments = "--corpus", grid, "--grammar=grid", "--out"
    timed("avsr sweep", *AVSR, "sweep", *arguments, scratch / "command")
    call = f"sweep(corpus={str(grid)!r}, grammar='grid', out={str(scratch / 'python')!r})"
    timed("sweep()", *python(f"from avsr_platform.sweep import sweep; {call}"))
    head = sys.executable, "-m", "avsr_platform.head"
    subprocess.run([*head, "start"], check=True, capture_output=True)
    try:
        ray = Path(sys.executable).with_name("ray")
        timed("ray job submit", ray, "job", "submit", "--", "jobs/sweep.py", *arguments, scratch / "job")
    finally:
        subprocess.run([*head, "stop"], check=True, capture_output=True)


GROUPS = {
    one.__name__: one for one in (commands, scoring, tracking, transcribing, training, vocabulary, runs, interfaces)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)} (default: all)")
    grid = (find_data() or sys.exit(HOW_TO_GET_GRID)) / "grid/corpus.csv"
    for name in parser.parse_args().groups or GROUPS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            GROUPS[name](grid, Path(scratch))


if __name__ == "__main__":
    main()
