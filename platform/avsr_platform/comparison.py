"""Whether two runs on the same utterances differ by more than chance."""

from dataclasses import dataclass

import pyarrow.compute as pc

from avsr.errors import AvsrError
from avsr.files import Location
from avsr.scoring.errors import align, count_errors
from avsr.scoring.statistics import Difference, MatchedPairs, mapsswe, paired_bootstrap
from avsr_platform.results import HYPOTHESES, RESULTS, read_table
from avsr_platform.store import Store

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Comparison:
    utterances: int
    first_wer: float
    second_wer: float
    bootstrap: Difference
    mapsswe: MatchedPairs
    origin: str
    """`synthetic` or `simulated`, if either run's recordings are."""

    @property
    def significant(self) -> bool:
        """By both tests."""
        return max(self.bootstrap.p_value, self.mapsswe.p_value) < SIGNIFICANCE

    def __str__(self) -> str:
        gap, pairs = self.bootstrap, self.mapsswe
        return (
            f"WER {self.first_wer:.2f}% against {self.second_wer:.2f}% on {self.utterances} "
            f"{self.origin + ' ' if self.origin else ''}utterances\n"
            f"Paired bootstrap: {gap.points:+.2f} points, 95% interval {gap.low:+.2f} to {gap.high:+.2f}, "
            f"p = {gap.p_value:.3g}\n"
            f"MAPSSWE: Z = {pairs.z:.2f}, p = {pairs.p_value:.3g}\n"
            f"The difference is {'' if self.significant else 'not '}significant by both tests at {SIGNIFICANCE:.0%}."
        )


def compare_runs(first: str, second: str, *, out: Location = "out", second_out: Location | None = None) -> Comparison:
    """Each run is named by its MLflow id, or by enough of its first characters."""
    (ours, origin), (theirs, other_origin) = _read(Store(out), first), _read(Store(second_out or out), second)
    if {name: said for name, (said, _) in ours.items()} != {name: said for name, (said, _) in theirs.items()}:
        raise AvsrError(f"runs {first} and {second} were not tested on the same utterances and transcripts")
    references = [said for said, _ in ours.values()]
    heard = [[run[name][1] for name in ours] for run in (ours, theirs)]
    errors = [count_errors(references, hypotheses) for hypotheses in heard]
    pairs = mapsswe(*(align(references, hypotheses) for hypotheses in heard))
    return Comparison(len(ours), errors[0].wer, errors[1].wer, paired_bootstrap(*errors), pairs, origin or other_origin)


def _read(out: Store, run: str) -> tuple[dict[str, tuple[list[str], list[str]]], str]:
    """The reference and the hypothesis of each utterance, and the recordings' origin."""
    matches = [row for row in read_table(out, RESULTS).to_pylist() if row["run_id"].startswith(run.strip().lower())]
    if len(matches) != 1:
        raise AvsrError(f'{len(matches)} runs in {out.url(RESULTS)} have an id that starts with "{run}"; name one')
    rows = read_table(out, HYPOTHESES).filter(pc.field("run_id") == matches[0]["run_id"]).to_pylist()
    said = {row["id"]: (row["reference"].split(), row["hypothesis"].split()) for row in rows}
    return said, matches[0]["origin"] or ""
