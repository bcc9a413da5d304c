"""Where one system goes wrong: by speaker, by word and by utterance."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from avsr.scoring.errors import confusions
from avsr.scoring.statistics import interval
from avsr.training.composition import parse_composition
from avsr_platform.findings import Findings
from avsr_platform.report.entries import Entry, Point
from avsr_platform.report.mouths import SHOWN, draw_strips
from avsr_platform.report.parts import Cell, Figure, Gallery, Section, Strip, Table
from avsr_platform.report.plots import NO_WORD, dot_plot, heat_map
from avsr_platform.report.wording import counted

MOST_PAIRS = 12
MOST_MAPPED = 150
"""A heat map of more confusions than this has more words than can be read."""
MOST_PLOTTED = 60
KINDS = ("words", "substitutions", "deletions", "insertions")


def mistakes(findings: Findings, entry: Entry, system: str) -> Section:
    origin, caption = entry.settings["origin"] or "", f"{system}, on the test split."
    parts = [*_speakers(entry, caption, origin), *_confusions(entry, caption, origin)]
    return Section("Where it goes wrong", [*parts, *_worst(findings, entry, caption, origin)])


def _speakers(entry: Entry, caption: str, origin: str) -> Iterator[Table | Figure]:
    speakers = {name: errors for name, errors in entry.result.by_speaker().items() if errors.words}
    points, rows, records = [], [], []
    for name, errors in speakers.items():
        low, high = interval(errors)
        counts = {"utterances": len(errors.counts)} | {kind: getattr(errors, kind) for kind in KINDS}
        points.append(Point({}, errors.wer, (low, high), "", False))
        rows.append([Cell(name), *(Cell(str(n)) for n in counts.values()), Cell(f"{errors.wer:.1f}", (low, high))])
        records.append({"speaker": name, **counts, "wer": errors.wer, "ci_low": low, "ci_high": high})
    if 1 < len(speakers) <= MOST_PLOTTED:
        yield Figure("WER by speaker", [dot_plot(list(speakers), points)], f"{caption} With 95% intervals.", origin)
    header = ["Speaker", "Utterances", *map(str.capitalize, KINDS), "WER, %"]
    yield Table("speakers", "Results by speaker", header, rows, records, 1, caption, origin, len(rows) > MOST_PAIRS)


def _confusions(entry: Entry, caption: str, origin: str) -> Iterator[Table | Figure]:
    pairs = confusions(entry.alignments)
    if not pairs:
        return
    yield Figure("Confusions", [heat_map(Counter(dict(pairs.most_common(MOST_MAPPED))))], caption, origin)
    records = [
        {"said": said or NO_WORD, "recognised": heard or NO_WORD, "times": times}
        for (said, heard), times in pairs.most_common(MOST_PAIRS)
    ]
    rows = [[Cell(str(value)) for value in record.values()] for record in records]
    yield Table("confusions", "Commonest errors", ["Said", "Recognised", "Times"], rows, records, 2, caption, origin)


def _worst(findings: Findings, entry: Entry, caption: str, origin: str) -> Iterator[Gallery]:
    errors, rows = entry.result.errors.utterance_errors, entry.result.utterances
    worst = [index for index in np.argsort(-errors, kind="stable")[:SHOWN] if errors[index]]
    test = parse_composition(entry.settings["test"], findings.views.names)
    seen = [camera] if (camera := entry.settings.get("camera")) else test.streams
    streams = dict.fromkeys(findings.views.mirrors.get(stream, stream) for stream in seen)
    drawn = draw_strips(findings, [(rows[index].id, stream) for index in worst for stream in streams])
    strips = [
        Strip(
            rows[index].id,
            [picture for (name, _), picture in drawn.items() if name == rows[index].id],
            f"speaker {rows[index].speaker}, {counted(int(errors[index]), 'error')}",
            entry.alignments[index],
        )
        for index in worst
    ]
    if strips:
        key = "What was said is above what was recognised."
        yield Gallery("The utterances with the most errors", strips, f"{caption} {key}", origin)
