"""What MLflow is told about a sweep and about each of its results."""

import hashlib
from collections.abc import Collection, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import mean

import avsr
from avsr_platform.preparation import Prepared
from avsr_platform.results import Result
from avsr_platform.runs import Run, SweepLog
from avsr_platform.store import Store, digest

MOST_SPEAKERS = 100
"""Beyond this many, per-speaker figures are in `hypotheses.parquet` only."""


def open_log(out: Store, prepared: Prepared) -> SweepLog:
    """The parent run. The same experiment on the same recordings and transcripts is the same run."""
    experiment, tags = prepared.plan.experiment, _provenance(prepared)
    key = digest(repr(experiment), tags["corpus_hash"], [data.testing_key for data in prepared.lab.datasets.values()])
    params = {name: getattr(experiment, name) for name in ("protocol", "method", "detector")}
    params |= {"experiment": experiment.name, "corpus": prepared.corpus.path, "cells": len(prepared.plan.cells)}
    params |= {"utterances": prepared.corpus.describe_splits(), "clips_set_aside": len(prepared.extraction.failures)}
    name = experiment.name + f" ({prepared.origin})" * bool(prepared.origin)
    return SweepLog(out, key=key, name=name, params=params, tags=tags | {"origin": prepared.origin or None})


def log_results(log: SweepLog, prepared: Prepared, results: Sequence[Result]) -> list[str]:
    """Make a child run of each result, and return their ids."""
    tags = _provenance(prepared)
    return log.record([_run(result, tags) for result in results])


def log_winner(log: SweepLog, results: Sequence[Result], cells: Collection[int]) -> None:
    """Give the parent run the winning system's WERs, averaged over its cells if it was tried at several SNRs."""
    chosen = [result for result in results if result.place["cell"] in cells and result.place["chosen"]]
    wers = {split: [one.errors.wer for one in chosen if one.place["split"] == split] for split in ("heldout", "test")}
    log.summary({f"winner_{split}_wer": mean(values) for split, values in wers.items() if values})


def _provenance(prepared: Prepared) -> dict[str, str]:
    rows = [(row.id, row.speaker, row.split, row.words) for row in prepared.corpus.utterances]
    clips = sorted((*place, clip.key) for place, clip in prepared.extraction.clips.items())
    return {"corpus_hash": digest(rows, clips), "code_version": _code_version()}


def _run(result: Result, sweep_tags: dict[str, str]) -> Run:
    place, settings = result.place, result.settings
    searched = [f"{key}={settings[key]}" for key in place["searched"].split(",") if key]
    parts = [f"{place['study']}: {settings['train']} → {settings['test']}", *searched, place["fold"], place["split"]]
    metrics = dict(result.scores)
    if place["split"] == "test" and 1 < len(speakers := result.by_speaker()) <= MOST_SPEAKERS:
        metrics |= {f"wer_speaker_{name}": errors.wer for name, errors in speakers.items() if errors.words}
    return Run(
        result.key,
        ", ".join(filter(None, [*parts, settings["origin"]])),
        settings,
        {**sweep_tags, **place, **{name: settings[name] for name in ("train", "test", "origin")}},
        metrics,
        "".join(
            f"{row.id}\t{' '.join(words)}\n" for row, words in zip(result.utterances, result.hypotheses, strict=True)
        ),
    )


def _code_version() -> str:
    """The release, and a hash of the source, which tells apart two checkouts of one release."""
    files = [file for package in (avsr.__file__, __file__) for file in sorted(Path(package).parent.rglob("*.py"))]
    return f"{version('avsr')}+{hashlib.sha256(b''.join(file.read_bytes() for file in files)).hexdigest()[:12]}"
