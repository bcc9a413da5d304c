"""The `[report]` table of an experiment file: which tables and plots to draw, and published figures to show beside."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from avsr.errors import AvsrError
from avsr_platform.experiments.keys import SETTINGS, STUDY, Key, spelled

Typed: TypeAlias = Mapping[str, Sequence[Mapping[str, Sequence[Any]]]]
"""For each study's name, the values that each study of that name sets or searches."""

MEASURES = dict.fromkeys(
    ("wer", "accuracy", "weight"),
    Key("a number", lambda value: type(value) in (int, float) and math.isfinite(value), tidy=float),
)
"""What a table can show and a paper can have published. `weight` is the first stream's."""


@dataclass(frozen=True)
class View:
    """One table or plot."""

    study: tuple[str, ...]
    title: str = ""
    name: str = ""
    """Of a table's files. By default it is the first study's."""
    note: str = ""
    value: str = "wer"
    where: Mapping[str, Any] = field(default_factory=dict)
    columns: str | None = None
    against: Mapping[str, Any] = field(default_factory=dict)
    x: str | None = None
    panels: str | None = None


@dataclass(frozen=True)
class Published:
    settings: Mapping[str, Any]
    measures: Mapping[str, float]


@dataclass(frozen=True)
class Layout:
    source: str = ""
    """Whose the published figures are, and on what corpus."""
    published: tuple[Published, ...] = ()
    tables: tuple[View, ...] = ()
    plots: tuple[View, ...] = ()


def read_layout(typed: Mapping[str, Any], studies: Typed) -> Layout:
    report = _checked(typed, {"source": _TEXT, "published": _LIST, "table": _LIST, "plot": _LIST})
    if "published" in report and "source" not in report:
        raise AvsrError('published figures need source = "...", which says whose they are and on what corpus')
    return Layout(
        report.get("source", ""),
        tuple(figure for one in report.get("published", []) for figure in _published(one, studies)),
        tuple(_view(one, _TABLE, studies) for one in report.get("table", [])),
        tuple(_view(one, _PLOT, studies) for one in report.get("plot", [])),
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _all_are(kind: type, value: Any) -> bool:
    return value != [] and all(isinstance(one, kind) for one in _listed(value))


def _name_in(known: Mapping[str, Key]) -> Key:
    def tidy(name: str) -> str:
        return next(iter(spelled({name.strip(): None}, known)))

    return Key(f"one of {', '.join(known)}", lambda value: isinstance(value, str), tidy=tidy)


_TEXT = STUDY["title"]
_LIST = Key("one or more tables", lambda value: _all_are(dict, value), tidy=_listed)
_SOME_SETTINGS = Key('a table such as { train = "F" }', lambda value: isinstance(value, dict))
_VIEW = {
    "study": Key("a study's name, or a list of them", lambda value: _all_are(str, value), tidy=_listed),
    "title": _TEXT,
    "note": _TEXT,
    "where": _SOME_SETTINGS,
}
_TABLE = _VIEW | {"name": _TEXT, "value": _name_in(MEASURES), "columns": _name_in(SETTINGS), "against": _SOME_SETTINGS}
_PLOT = _VIEW | {
    "value": _name_in({name: MEASURES[name] for name in ("wer", "accuracy")}),
    "x": _name_in(SETTINGS),
    "panels": _name_in(SETTINGS),
}


def _checked(typed: Mapping[str, Any], keys: Mapping[str, Key]) -> dict[str, Any]:
    return {key: keys[key].check(key, value) for key, value in spelled(typed, keys).items()}


def _view(typed: Mapping[str, Any], keys: Mapping[str, Key], studies: Typed) -> View:
    options = _checked(typed, keys)
    names = tuple(dict.fromkeys(name.strip() for name in options.pop("study", studies)))
    for name in names:
        if name not in studies:
            raise AvsrError(f'study = "{name}" is not a study; use one of {", ".join(studies)}')
    if keys is _PLOT and "x" not in options:
        raise AvsrError(f"a plot needs x, {_PLOT['x'].allowed}")
    for key in options.keys() & {"where", "against"}:
        options[key] = _settings(options[key], {name: studies[name] for name in names})
    return View(names, **options)


def _published(typed: Mapping[str, Any], studies: Typed) -> list[Published]:
    """Lists run side by side: `{ P = [20, 40], wer = [29.2, 27.7] }` is two figures."""
    columns = {key: _listed(value) for key, value in spelled(typed, SETTINGS, MEASURES).items()}
    if not columns.keys() & MEASURES.keys():
        raise AvsrError(f"a published figure needs one of {', '.join(MEASURES)}, and {typed} has none")
    lengths = {len(value) for value in typed.values() if isinstance(value, list)} or {1}
    if len(lengths) > 1 or 0 in lengths:
        raise AvsrError(f"the lists in {typed} must each have one item for every figure")
    figures = []
    for index in range(*lengths):
        figure = {key: values[index % len(values)] for key, values in columns.items()}
        measures = _checked({key: figure.pop(key) for key in MEASURES if key in figure}, MEASURES)
        figures.append(Published(_settings(figure, studies), measures))
    return figures


def _settings(typed: Mapping[str, Any], studies: Typed) -> dict[str, Any]:
    """Settings that pick out results. A value that none of the studies has is a slip of the pen."""
    settings = _checked(typed, SETTINGS)
    if "weights" in settings:
        raise AvsrError("weights cannot pick out results; use train, fusion or another setting")
    for key, value in settings.items():
        lists = [
            study.get(key, study.get("train") if key == "test" else None) for same in studies.values() for study in same
        ]
        values = {_plain(one): one for values in lists for one in values or ["*"]}
        if key != "noise" and not values.keys() & {"*", _plain(value)}:
            allowed = ", ".join("clean" if one is None else str(one) for one in values.values())
            raise AvsrError(f"no study has {key} = {value!r}; they have {allowed}")
    return settings


def _plain(value: Any) -> str:
    return re.sub("[’′´]", "'", re.sub(r"[\s:%]", "", str(value).lower()))
