"""The first thing that a reader is told: what was chosen on held-out data, and what it scores on the test split."""

from dataclasses import dataclass

from avsr_platform.findings import Findings
from avsr_platform.report.entries import Entry, values_of
from avsr_platform.report.studies import Studies
from avsr_platform.report.tables import CONDITIONS
from avsr_platform.report.wording import counted, phrases


@dataclass(frozen=True)
class Answer:
    lead: str
    system: str
    scores: list[tuple[str, Entry]]
    """The system's results, each with the conditions and choices that are its own."""
    basis: str


def answer(findings: Findings, studies: Studies) -> Answer:
    entries, first = studies.winners or [studies.foremost], studies.foremost
    varying = [key for key in (*CONDITIONS, *first.searched) if len(values_of(entries, key)) > 1]
    scores = first.result.scores
    basis = f"{counted(int(scores['words']), 'word')} in {counted(int(scores['utterances']), 'test utterance')}"
    if first.folds:
        basis += f", pooled over {counted(len(first.folds), 'fold')}"
    lipreader = not first.hears and any(entry.hears for entry in studies.entries)
    lead = f"The best {'lipreader' if lipreader else 'system'} on held-out data"
    if studies.winners and first.settings["study"] == findings.experiment.winner:
        lead = f'The best of study "{findings.experiment.winner}" on held-out data'
    return Answer(
        lead if studies.winners else f"{lead} (no model is kept)",
        studies.describe(first, but=varying),
        [(phrases(entry.settings, varying), entry) for entry in entries],
        basis,
    )
