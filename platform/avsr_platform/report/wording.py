"""How settings and figures are written for a reader."""

from collections.abc import Iterable, Mapping
from typing import Any

NOTHING = "–"
HEADINGS = {
    **{"wer": "WER, %", "accuracy": "Word accuracy, %", "weight": "First stream's weight"},
    **{"train": "Trained on", "test": "Tested on", "lambda": "λ"},
    **{"snr_db": "SNR, dB", "snr_swing": "SNR swing, dB", "delay_ms": "Delay, ms"},
}
"""Any other name heads its column as it is."""
_PHRASES = {
    **dict.fromkeys(("train", "fusion", "features"), "{}"),
    **{"test": "tested on {}", "lambda": "λ = {}", "snr_db": "{} dB", "delay_ms": "{} ms late", "noise": "{} noise"},
}
_SPECIAL: dict[tuple[str, Any], str] = {
    **{("equalise", True): "equalised", ("equalise", False): "not equalised"},
    **{("snr_db", "clean"): "clean sound", ("delay_ms", 0): "no delay"},
}
_FUSIONS = {"streams": "multi-stream", "concat": "concatenated", "hilda": "HiLDA"}


def heading(key: str) -> str:
    return HEADINGS.get(key, key[0].upper() + key[1:].replace("_", " "))


def called(key: str) -> str:
    """A setting's name within a sentence."""
    return {"lambda": "λ", "snr_db": "SNR", "delay_ms": "delay"}.get(key, key)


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
    return _SPECIAL.get((key, value)) or _PHRASES.get(key, f"{key} = {{}}").format(shown(key, value))


def phrases(settings: Mapping[str, Any], keys: Iterable[str]) -> str:
    return ", ".join(phrase(key, settings[key]) for key in keys if settings.get(key) is not None)


def span(interval: tuple[float, float]) -> str:
    low, high = interval
    return f"{low:.1f}{' to ' if low < 0 else '–'}{high:.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
