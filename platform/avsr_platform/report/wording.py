"""How settings and figures are written for a reader."""

from collections.abc import Iterable, Mapping
from typing import Any

NOTHING = "–"
HEADINGS = {
    **{"wer": "WER, %", "accuracy": "Word accuracy, %", "weight": "First stream's weight"},
    **{"lambda": "λ", "snr_db": "SNR, dB", "delay_ms": "Delay, ms", "train": "Trained on", "test": "Tested on"},
}
"""Any other name heads its column as it is."""
_PHRASES = {"snr_db": "{} dB", "delay_ms": "{} ms late", "train": "{}", "test": "tested on {}", "noise": "{} noise"}
_FUSIONS = {"streams": "multi-stream", "concat": "concatenated", "hilda": "HiLDA"}


def heading(key: str) -> str:
    return HEADINGS.get(key, key[0].upper() + key[1:].replace("_", " "))


def measured(split: str, measure: str) -> str:
    return heading(measure) if measure == "weight" else f"{split} {heading(measure).replace('Word', 'word')}"


def shown(key: str, value: Any) -> str:
    if value is None:
        return NOTHING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if key == "weights":
        return str(value).replace(",", " : ")
    if key == "fusion":
        return _FUSIONS.get(value, str(value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def phrase(key: str, value: Any) -> str:
    """A setting that explains itself, such as `P = 20` or `5 dB`."""
    if key == "equalise" and isinstance(value, bool):
        return "equalised" if value else "not equalised"
    if key == "fusion" or (key == "snr_db" and isinstance(value, str)):
        return shown(key, value)
    return _PHRASES.get(key, f"{'λ' if key == 'lambda' else key} = {{}}").format(shown(key, value))


def phrases(settings: Mapping[str, Any], keys: Iterable[str]) -> str:
    return ", ".join(phrase(key, settings[key]) for key in keys if settings.get(key) is not None)


def span(interval: tuple[float, float]) -> str:
    low, high = interval
    return f"{low:.1f}{' to ' if low < 0 else '–'}{high:.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
