"""The test results as plain text, for the terminal."""

from avsr_platform.findings import Findings


def summary(findings: Findings) -> str:
    names = (
        "study",
        "train",
        "test",
        "fusion",
        "features",
        "P",
        "J",
        "lambda",
        "weights",
        "equalise",
        "snr_db",
        "delay_ms",
    )
    rows = [result.row for result in findings.results if result.place["split"] == "test" and not result.place["fold"]]
    lines = [
        " ".join(f"{name}={row[name]}" for name in names if row[name] is not None) + f" WER {row['wer']:.2f}"
        for row in rows
    ]
    return "\n".join([f"Test results {findings.origin}", *lines])
