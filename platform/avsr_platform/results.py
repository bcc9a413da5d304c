"""Scored evaluations, and the two tables that a sweep leaves: `results.parquet` and `hypotheses.parquet`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from avsr.corpus.manifest import Utterance
from avsr.errors import AvsrError
from avsr.scoring.errors import WordErrors, count_errors
from avsr.scoring.statistics import interval
from avsr.training.settings import Condition, System
from avsr_platform.experiments.protocols import WHOLE
from avsr_platform.store import Store, digest

FORMAT = 1
RESULTS = "results.parquet"
HYPOTHESES = "hypotheses.parquet"

_TEXT, _WHOLE, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
PLACE = {"study": _TEXT, "cell": _WHOLE, "fold": _TEXT, "split": _TEXT, "chosen": _FLAG, "searched": _TEXT}
SETTINGS = {
    **dict.fromkeys(("train", "test", "streams", "recipe", "fusion", "features"), _TEXT),
    **dict.fromkeys(("N", "P", "J"), _WHOLE),
    **{"lambda": _REAL, "weights": _TEXT, "equalise": _FLAG, "joint": _FLAG, "drift": _WHOLE},
    **{"states": _WHOLE, "phone_states": _WHOLE, "gaussians": _WHOLE, "rate": _REAL, "penalty": _REAL},
    **{"networks": _WHOLE, "epochs": _WHOLE},
    **dict.fromkeys(("augment", "train_noise", "reliability", "adapt", "turns"), _FLAG),
    **{"snr_db": _REAL, "noise": _TEXT, "snr_swing": _REAL, "delay_ms": _REAL, "cover": _REAL, "mute": _REAL},
    **{"camera": _TEXT, "origin": _TEXT},
}
SCORES = {
    **dict.fromkeys(("utterances", "words", "errors", "substitutions", "deletions", "insertions"), _WHOLE),
    **dict.fromkeys(("wer", "ci_low", "ci_high"), _REAL),
}


@dataclass(frozen=True)
class Result:
    place: Mapping[str, Any]
    """The columns of PLACE."""
    settings: Mapping[str, Any]
    """The columns of SETTINGS; None where one makes no difference."""
    source: str
    """A name for all that the hypotheses depend on."""
    utterances: Sequence[Utterance]
    hypotheses: Sequence[tuple[str, ...]]

    @cached_property
    def errors(self) -> WordErrors:
        return count_errors([row.words for row in self.utterances], self.hypotheses)

    @cached_property
    def scores(self) -> dict[str, float]:
        counted = {name: getattr(self.errors, name) for name in SCORES if hasattr(WordErrors, name)}
        low, high = interval(self.errors)
        return {"utterances": len(self.utterances), **counted, "ci_low": low, "ci_high": high}

    @cached_property
    def key(self) -> str:
        return digest(dict(self.place), self.source, [row.words for row in self.utterances])

    @property
    def row(self) -> dict[str, Any]:
        return {**self.place, **self.settings, **self.scores}

    def by_speaker(self) -> dict[str, WordErrors]:
        speakers = np.array([row.speaker for row in self.utterances])
        return {
            speaker: WordErrors(self.errors.counts[speakers == speaker]) for speaker in sorted(set(speakers.tolist()))
        }


def describe(system: System, condition: Condition, letters: Mapping[str, str]) -> dict[str, Any]:
    """A system and a condition in the words of an experiment file."""
    design, decoding, degradation = system.design, condition.decoding, condition.degradation
    return {
        "train": system.train.label(letters),
        "test": condition.test.label(letters),
        "streams": ",".join(dict.fromkeys(system.train.streams + condition.test.streams)),
        **{name: getattr(system, name) for name in SETTINGS if hasattr(system, name) and name != "train"},
        **{"lambda": condition.ridge, "states": design.word_states, "phone_states": design.phone_states},
        **{"gaussians": design.gaussians, "turns": condition.turns, **vars(decoding), **vars(degradation)},
        "weights": decoding.weights and ",".join(f"{weight:g}" for weight in decoding.weights),
    }


def pooled(results: Sequence[Result]) -> list[Result]:
    """Each cell's test results over all folds. A setting that the folds chose differently is None."""
    cells = defaultdict(list)
    for result in results:
        if result.place["split"] == "test" and result.place["fold"] != WHOLE:
            cells[result.place["cell"]].append(result)
    return [
        Result(
            {**parts[0].place, "fold": WHOLE},
            {
                name: value if all(part.settings[name] == value for part in parts) else None
                for name, value in parts[0].settings.items()
            },
            digest([part.source for part in parts]),
            [row for part in parts for row in part.utterances],
            [words for part in parts for words in part.hypotheses],
        )
        for parts in cells.values()
    ]


def results_table(results: Sequence[Result], run_ids: Sequence[str]) -> pa.Table:
    rows = [result.row | {"run_id": run_id} for result, run_id in zip(results, run_ids, strict=True)]
    return pa.Table.from_pylist(rows, pa.schema(PLACE | SETTINGS | SCORES | {"run_id": _TEXT}))


def hypotheses_table(results: Sequence[Result], run_ids: Sequence[str]) -> pa.Table:
    rows = [row for result in results for row in result.utterances]
    counts = np.concatenate([result.errors.counts for result in results])
    return pa.table(
        {
            "run_id": [run_id for result, run_id in zip(results, run_ids, strict=True) for _ in result.utterances],
            "id": [row.id for row in rows],
            "speaker": [row.speaker for row in rows],
            "reference": [" ".join(row.words) for row in rows],
            "hypothesis": [" ".join(words) for result in results for words in result.hypotheses],
            "words": counts[:, 0],
            "errors": counts[:, 1:].sum(axis=1),
        }
    )


def parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({"avsr_results_format": str(FORMAT)}), sink)
    return bytes(sink.getvalue().to_pybytes())


def read_table(out: Store, name: str) -> pa.Table:
    content = out.read(name)
    if content is None:
        raise AvsrError(f"{out.url(name)} does not exist; give --out the folder of a finished sweep")
    return pq.read_table(pa.BufferReader(content))
