"""Every key of an experiment file, with the values that it allows."""

import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from avsr.errors import AvsrError
from avsr.training.settings import Features, Fusion


@dataclass(frozen=True)
class Key:
    allowed: str
    accepts: Callable[[Any], bool]
    searchable: bool = True
    """The test's conditions cannot be searched: choosing the easiest would say nothing."""
    tidy: Callable[[Any], Any] = lambda value: value
    """Gives equal values one spelling, so that they have one cache key."""

    def check(self, name: str, value: Any) -> Any:
        if not self.accepts(value):
            raise AvsrError(f"{name} = {value!r} is not allowed; use {self.allowed}")
        return self.tidy(value)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _whole(low: int, high: int) -> Key:
    allowed = f"a whole number from {low} to {high}"
    return Key(allowed, lambda value: _is_number(value) and value % 1 == 0 and low <= value <= high, tidy=int)


def _number(low: float, high: float, *, searchable: bool = True) -> Key:
    allowed = f"a number from {low:g} to {high:g}"
    return Key(allowed, lambda value: _is_number(value) and low <= value <= high, searchable, float)


def _one_of(*names: str, searchable: bool = True) -> Key:
    allowed = " or ".join(f'"{name}"' for name in names)
    return Key(
        allowed, lambda value: str(value).strip().lower() in names, searchable, lambda value: value.strip().lower()
    )


def _text(allowed: str) -> Key:
    return Key(allowed, lambda value: isinstance(value, str) and bool(value.strip()), False, str.strip)


def _table(allowed: str) -> Key:
    return Key(allowed, lambda value: isinstance(value, dict))


def _are_weights(value: Any) -> bool:
    if isinstance(value, dict):
        step: Any = value.get("step")
        return len(value) == 1 and _is_number(step) and 0.01 <= step <= 1 and abs(round(1 / step) * step - 1) < 1e-6
    return isinstance(value, list) and all(_is_number(w) and w >= 0 for w in value) and abs(sum(value) - 1) < 0.011


RECIPES: dict[str, dict[str, Any]] = {
    "paper": {},
    "best": {"N": 60, "networks": 2, "augment": True, "train_noise": True, "reliability": True, "turns": True},
}
"""The defaults that each recipe changes."""

_FLAG = Key("true or false", lambda value: isinstance(value, bool))
_COMPOSITION = _text("""a composition in quotes, such as "F", "F80+R'20" or "A&F\"""")
_DECIBELS = _number(-50, 100)

SETTINGS = {
    "train": _COMPOSITION,
    "test": _COMPOSITION,
    "recipe": _one_of(*RECIPES, searchable=False),
    "features": _one_of(*get_args(Features)),
    "N": _whole(1, 100),
    "P": _whole(1, 300),
    "J": _whole(0, 10),
    "lambda": _number(1e-9, 1e12),
    "fusion": _one_of(*get_args(Fusion), searchable=False),
    "weights": Key(
        "one weight per stream, adding up to 1, such as [0.8, 0.2], or { step = 0.1 } for all such lists",
        _are_weights,
        tidy=lambda value: value if isinstance(value, dict) else tuple(map(float, value)),
    ),
    "joint": _FLAG,
    "drift": _whole(0, 8),
    "equalise": _FLAG,
    "states": _whole(1, 64),
    "phone_states": _whole(1, 8),
    "gaussians": _whole(1, 128),
    "rate": _number(10, 200),
    "penalty": _number(-1000, 1000),
    "networks": replace(_whole(0, 8), searchable=False),
    "epochs": _whole(1, 1000),
    "augment": _FLAG,
    "train_noise": _FLAG,
    "reliability": replace(_FLAG, searchable=False),
    "adapt": _FLAG,
    "turns": _FLAG,
    "snr_db": Key(
        f'"clean" or {_DECIBELS.allowed}',
        lambda value: value == "clean" or _DECIBELS.accepts(value),
        False,
        lambda value: None if value == "clean" else float(value),
    ),
    "noise": _text('"white", "babble", or a sound file or a folder of them'),
    "snr_swing": _number(0, 50, searchable=False),
    "delay_ms": _number(-1000, 1000, searchable=False),
    "cover": _number(0, 0.45, searchable=False),
    "mute": _number(0, 0.9, searchable=False),
    "camera": _text("the name of a view"),
}
"""What a study can set, to one value or to a list of them."""

STUDY = {
    "name": _text("a name in quotes"),
    "title": _text("text in quotes"),
    "after": _text("the name of an earlier study"),
    "search": _table("a table such as { P = [20, 40] }"),
}

EXPERIMENT = {
    "title": _text("text in quotes"),
    "study": Key(
        "one or more tables headed [[study]]",
        lambda value: isinstance(value, list) and bool(value) and all(isinstance(one, dict) for one in value),
    ),
    "protocol": _one_of("manifest", "speaker-dependent", "held-out-speakers", "k-fold"),
    "folds": _whole(2, 100),
    "method": _one_of("grid", "optuna"),
    "trials": _whole(1, 10_000),
    "seed": _whole(0, 2**31),
    "views": _table('a table such as { R = "side" }'),
    "detector": _text("a detector's name or file"),
    "lexicon": _text("a file"),
    "winner": _text("the name of a study"),
    "optional": _FLAG,
    "roi_regression": _FLAG,
    "report": _table("a table headed [report]"),
}


def spelled(table: Mapping[str, Any], *known: Mapping[str, Key]) -> dict[str, Any]:
    """The table with each key spelled as it is known, whatever its case."""
    names = {name.lower(): name for keys in known for name in keys} | {"λ": "lambda", "equalize": "equalise"}
    tidy = {}
    for typed, value in table.items():
        name = names.get(typed.lower().replace("-", "_"))
        if name is None:
            guess = "".join(f"did you mean {names[near]}? " for near in difflib.get_close_matches(typed, names, 1))
            raise AvsrError(f'unknown key "{typed}"; {guess}the keys are {", ".join(dict.fromkeys(names.values()))}')
        if name in tidy:
            raise AvsrError(f"{name} is set twice")
        tidy[name] = value
    return tidy
