"""`report.html` and the tables that go with it."""

from html import escape

from avsr_platform.findings import Findings
from avsr_platform.report.summary import summary


def report_files(findings: Findings) -> dict[str, bytes]:
    """The files to write, by their names under OUT. The same findings give the same bytes."""
    return {"report.html": f'<!doctype html><meta charset="utf-8"><pre>{escape(summary(findings))}</pre>'.encode()}
