"""Read an experiment file, and check what can be checked without a corpus."""

import os
import posixpath
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from avsr.errors import AvsrError
from avsr.files import Location, absolute, exists, read_text
from avsr_platform.experiments.keys import EXPERIMENT, SETTINGS, STUDY, spelled
from avsr_platform.report.layout import Layout, read_layout

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
NOISES = ("white", "babble")

Values: TypeAlias = dict[str, list[Any]]


@dataclass(frozen=True)
class Study:
    """Studies with the same name are reported as one."""

    name: str
    settings: Values
    """Every combination is tested."""
    search: Values = field(default_factory=dict)
    """Every combination is tried on held-out data, and the best is tested."""
    after: str | None = None
    title: str = ""


@dataclass(frozen=True)
class Experiment:
    name: str
    studies: tuple[Study, ...]
    title: str = ""
    protocol: str = "manifest"
    folds: int = 5
    method: str = "grid"
    trials: int = 12
    seed: int = 0
    views: Mapping[str, str] = field(default_factory=dict)
    detector: str | None = None
    lexicon: str | None = None
    winner: str | None = None
    optional: bool = False
    """Whether what the corpus cannot support is left out, rather than refused."""
    roi_regression: bool = False
    report: Layout = field(default=Layout(), repr=False)
    """Out of the repr, which names the MLflow run: the same results laid out anew are the same run."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where a mistake is."""
    try:
        yield
    except AvsrError as error:
        raise AvsrError(f"{place}: {error}") from None


def read_experiment(name: Location, overrides: Mapping[str, Any] | None = None) -> Experiment:
    """Read a built-in experiment or a TOML file. `overrides` replace top-level keys."""
    name = os.fspath(name)
    path = str(BUILT_IN.get(name.lower(), name))
    if not exists(path):
        raise AvsrError(f'experiment "{name}" is not a file, nor one of {", ".join(BUILT_IN)}')
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise AvsrError(f'{name} is not valid TOML: {error}. Text needs straight "quotes", and a list [1, 2]') from None
    with located(name):
        table = spelled(table, EXPERIMENT, SETTINGS, {"search": STUDY["search"]}) | dict(overrides or {})
        return make_experiment(Path(path).stem, table, folder=posixpath.dirname(absolute(path)))


def make_experiment(name: str, table: Mapping[str, Any], *, folder: str = "") -> Experiment:
    """From the keys of a file. Settings at the top apply to every study; with no study, they are one."""
    options = {key: EXPERIMENT[key].check(key, value) for key, value in table.items() if key in EXPERIMENT}
    shared = {key: value for key, value in table.items() if key not in EXPERIMENT}
    studies: list[Study] = []
    for number, study in enumerate(options.pop("study", [{"name": name}]), 1):
        with located(f'study "{study.get("name", number)}"'):
            own = spelled(study, STUDY, SETTINGS)
            studies.append(_study({"name": f"study {number}"} | own, shared, folder))
            if studies[-1].after not in (None, *(earlier.name for earlier in studies[:-1])):
                raise AvsrError(f'after = "{studies[-1].after}" is not the name of an earlier study')
    names = list(dict.fromkeys(study.name for study in studies))
    if options.get("winner", names[0]) not in names:
        raise AvsrError(f'winner = "{options["winner"]}" is not a study; use one of {", ".join(names)}')
    with located("report"):
        typed = {name: [one.settings | one.search for one in studies if one.name == name] for name in names}
        options["report"] = read_layout(options.get("report", {}), typed)
    for key in ("lexicon", "detector"):
        if key in options and (key == "lexicon" or Path(absolute(options[key], folder)).exists()):
            options[key] = absolute(options[key], folder)
    return Experiment(name, tuple(studies), **options)


def _study(own: dict[str, Any], shared: dict[str, Any], folder: str) -> Study:
    table = shared | own
    fields = {key: STUDY[key].check(key, value) for key, value in table.items() if key in STUDY}
    search = _values(spelled(fields.pop("search", {}), SETTINGS), folder)
    settings = _values({key: value for key, value in table.items() if key in SETTINGS}, folder)
    for key in list(search):
        if not SETTINGS[key].searchable:
            allowed = ", ".join(name for name, setting in SETTINGS.items() if setting.searchable)
            raise AvsrError(f"{key} cannot be searched; list its values outside `search`, or search {allowed}")
        if key in settings and (key in own) == ("search" in own):
            raise AvsrError(f"{key} is both set and searched; keep one")
        (search if key in own else settings).pop(key, None)
    if {"states", "phone_states"} <= {*settings, *search}:
        raise AvsrError("states (per word) and phone_states (per phoneme) are both set; keep one")
    return Study(settings=settings, search=search, **fields)


def _values(table: Mapping[str, Any], folder: str) -> Values:
    values = {}
    for key, typed in table.items():
        several = isinstance(typed, list) and (key != "weights" or all(isinstance(one, list) for one in typed))
        values[key] = [SETTINGS[key].check(key, one) for one in (typed if several and typed else [typed])]
    if "noise" in values:
        values["noise"] = [one.lower() if one.lower() in NOISES else absolute(one, folder) for one in values["noise"]]
    return values
