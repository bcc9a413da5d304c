"""What an experiment comes to on a corpus: its cells, checked before any work starts."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias, TypeVar

from avsr.corpus.lexicon import Lexicon
from avsr.errors import AvsrError
from avsr.features.shape import ORDER
from avsr.fusion.weights import weight_grid
from avsr.hmm.model import SILENCE_STATES
from avsr.recording import Source
from avsr.tracking.placement import FACE_VIEWS, YAW
from avsr.training.composition import Composition, parse_composition
from avsr.training.settings import (
    WEIGHTED,
    Condition,
    Decoding,
    Degradation,
    Design,
    System,
    papers_design,
    usual_penalty,
    usual_rate,
    usual_teacher,
)
from avsr_platform.experiments.file import Experiment, Study, Values, located
from avsr_platform.experiments.keys import RECIPES
from avsr_platform.experiments.views import MEANINGS, Views

MOST_EVALUATIONS = 20_000
"""More than a night's work for a large cluster, and so more likely a mistake."""
USUAL_WEIGHTS: Any = {"step": 0.1}
USUAL_DRIFT = 3

T = TypeVar("T")
Settings: TypeAlias = dict[str, Any]


class UnsupportedError(AvsrError):
    """The experiment is sound, but this corpus cannot support a part of it."""


@dataclass(frozen=True)
class Cell:
    """One figure on the test split."""

    study: str
    settings: Settings
    space: Values
    """What is chosen on held-out data."""
    after: int | None = None
    """The cell whose choices fill in what this one leaves unset."""


def combinations(values: Values) -> Iterator[Settings]:
    return (dict(zip(values, chosen, strict=True)) for chosen in product(*values.values()))


class Plan:
    def __init__(
        self,
        experiment: Experiment,
        views: Views,
        vocabulary: Collection[str],
        lexicon: Lexicon,
        widths: Mapping[str, int],
    ) -> None:
        """`widths` gives the values per frame of each precomputed stream."""
        self.experiment, self.views = experiment, views
        self._vocabulary, self._lexicon, self._widths = vocabulary, lexicon, widths
        self.cells: list[Cell] = []
        self.notes: list[str] = []
        for study in experiment.studies:
            with located(f'{experiment.name}: study "{study.name}"'):
                self._add(study)
        if not self.cells:
            raise AvsrError(f"this corpus supports no study of {experiment.name}. {' '.join(self.notes)}")
        self.sources = self._sources()

    def resolve(self, settings: Settings, rate_of: Callable[[str], float]) -> tuple[System, Condition]:
        """Fill in the defaults, given each stream's frame rate."""
        train, design, fusion = settings["train"], self._design(settings), settings.get("fusion")
        rate = settings.get("rate") or usual_rate(train.streams, design, rate_of)
        size = min(settings.get("N", System.N) + System.P - System.N, self._most_features(settings))
        usual = {"P": size, "joint": fusion == "streams", "drift": USUAL_DRIFT}
        usual |= {"penalty": usual_penalty(rate), "teacher": usual_teacher(design, self.sources, rate_of)}
        values = usual | settings | {"design": design, "rate": rate, "ridge": settings.get("lambda", Condition.ridge)}
        values |= {"degradation": _filled(Degradation, values), "decoding": _filled(Decoding, values)}
        return _filled(System, values).essential(self.sources), _filled(Condition, values)

    def irrelevant(self, settings: Settings) -> set[str]:
        """The keys that can make no difference, given what is trained and tested."""
        train, test, fusion = settings["train"], settings["test"], settings.get("fusion")
        heard = [self.views.is_sound(stream) for stream in test.streams]
        sees, weighted = not all(map(self.views.is_sound, train.streams)), train.fused and fusion in WEIGHTED
        neural, fixed = bool(settings.get("networks")), not settings.get("reliability")
        noisy = any(heard) and settings.get("snr_db") is not None
        trained, kinds = [self.views.kinds[stream] for stream in train.streams], set(self.views.kinds.values())
        one_view = len(train.terms) - trained.count("audio") == 1 and (weighted or not train.fused)
        matter = {
            ("features", "N", "P", "J"): sees,
            ("lambda",): any(term.mapped for term in test.terms),
            ("fusion",): train.fused,
            ("reliability",): weighted,
            ("weights",): weighted and fixed,
            ("equalise",): weighted and fixed and not neural,
            ("joint",): weighted and not neural,
            ("drift",): train.fused and fusion == "coupled",
            ("epochs",): neural,
            ("augment",): neural and sees,
            ("train_noise",): "audio" in trained,
            ("turns",): one_view and test == train and bool(YAW.keys() & trained) and len(FACE_VIEWS & kinds) > 1,
            ("snr_db", "mute"): any(heard),
            ("noise", "snr_swing"): noisy,
            ("delay_ms",): test.fused and any(heard) and not all(heard),
            ("cover", "camera"): not all(heard),
        }
        return {key for keys, matters in matter.items() if not matters for key in keys}

    def _add(self, study: Study) -> None:
        values = {"train": ["*"]} | study.settings
        streams = [stream for stream in self.views.kinds if stream not in self.views.mirrors]
        values["train"] = [one for text in values["train"] for one in (streams if text == "*" else [text])]
        _refuse_too_many(math.prod(map(len, values.values())))
        before = len(self.cells)
        for settings in combinations(values):
            try:
                self.cells += [cell for cell in self._cells(study, settings) if cell not in self.cells[before:]]
            except UnsupportedError as error:
                self._leave_out(study, error)
        if cells := self.cells[before:]:
            for key in study.search.keys() - {key for cell in cells for key in cell.space}:
                self.notes.append(f'Study "{study.name}" does not search {key}, which makes no difference to it.')
        most = self.experiment.trials if self.experiment.method == "optuna" else math.inf
        _refuse_too_many(sum(min(math.prod(map(len, cell.space.values())), most) for cell in self.cells))

    def _leave_out(self, study: Study, error: UnsupportedError) -> None:
        if not self.experiment.optional:
            raise error
        if (note := f'Left out of "{study.title or study.name}": {error}.') not in self.notes:
            self.notes.append(note)

    def _cells(self, study: Study, typed: Settings) -> Iterator[Cell]:
        train = self._composition("train", typed["train"])
        test = self._composition("test", typed["test"]) if "test" in typed else train
        settings: Settings = {"recipe": "paper", "fusion": "streams"} | RECIPES[typed.get("recipe", "paper")]
        settings = {key: value for key, value in settings.items() if key not in study.search}
        if "weights" in typed or "weights" in study.search:
            settings.pop("reliability", None)
        settings |= typed | {"train": train, "test": test}
        if "camera" in typed:
            settings["camera"] = self._camera(typed["camera"])
        search = study.search if "weights" in typed else {"weights": [USUAL_WEIGHTS]} | study.search
        irrelevant = self.irrelevant(settings)
        settings = {key: value for key, value in settings.items() if key not in irrelevant}
        space: Values = {key: list(values) for key, values in search.items() if key not in irrelevant}
        self._check_streams(settings, space)
        for value in space.pop("weights", []):
            space.setdefault("weights", []).extend(_weights(value, train))
        if "P" in settings or "P" in space:
            others = {
                key: values for key, values in space.items() if key in ("N", "J", "features", "states", "phone_states")
            }
            most = min(self._most_features(settings | point) for point in combinations(others))
            sizes = space.get("P") or [settings["P"]]
            if beyond := [size for size in sizes if size > most]:
                error = UnsupportedError(f"P = {beyond[0]} is more than LDA can give here; P may be 1 to {most}")
                if "P" not in space:
                    raise error
                self._leave_out(study, error)
                space["P"] = [size for size in sizes if size <= most] or [most]
        after = self._earlier_cell(study.after, train) if study.after else None
        for weights in _weights(settings["weights"], train) if "weights" in settings else [None]:
            yield Cell(study.name, settings | ({"weights": weights} if weights else {}), space, after)

    def _composition(self, key: str, text: str) -> Composition:
        try:
            return parse_composition(text, self.views.names)
        except AvsrError as error:
            lacking = [
                f"{x} ({MEANINGS[x]})" for x in re.findall(r"\b[AFRL](?![^\W\d])", text) if x not in self.views.names
            ]
            if lacking:
                known = ", ".join(self.views.names)
                raise UnsupportedError(f'{key} = "{text}" needs {lacking[0]}, and the corpus has {known}') from None
            raise AvsrError(f"{key}: {error}") from None

    def _camera(self, name: str) -> str:
        cameras = {
            typed.lower(): stream for typed, stream in self.views.names.items() if not self.views.is_sound(stream)
        }
        if name.lower() not in cameras:
            raise UnsupportedError(
                f'camera = "{name}" is not among the views, which are {", ".join(dict.fromkeys(cameras.values()))}'
            )
        return cameras[name.lower()]

    def _check_streams(self, settings: Settings, space: Values) -> None:
        train, test = settings["train"], settings["test"]
        pair = f'train = "{train.label(self.views.letters)}" with test = "{test.label(self.views.letters)}"'
        streams, mapped = {*train.streams, *test.streams}, any(term.mapped for term in train.terms + test.terms)
        cameras = [stream for stream in self.views.kinds if not self.views.is_sound(stream)]
        if train.fused:
            if mapped or not streams <= set(train.streams) or (len(test.terms) > 1 and not test.fused):
                raise AvsrError(f"{pair}: a fused system is tested on its own streams, or on some of them")
        elif test.fused or len(set(map(self.views.is_sound, streams))) > 1 or (mapped and not streams <= set(cameras)):
            raise AvsrError(f"{pair}: a system with one stream is tested on one view at a time, or sound on sound")
        if mapped and len(cameras) < 2:
            raise UnsupportedError(f"{pair} needs a second view to regress to")
        if (settings.get("snr_db") is not None or settings.get("mute")) and "audio" not in (
            self.views.kinds[stream] for stream in test.streams
        ):
            raise UnsupportedError("snr_db and mute need sound to work on, and the corpus has only features of it")
        if any("shape" in kind for kind in space.get("features") or [settings.get("features", "")]):
            for stream in streams.intersection(cameras, self._widths):
                raise UnsupportedError(f'shape features need pictures, and "{stream}" is precomputed')

    def _earlier_cell(self, study: str, train: Composition) -> int | None:
        """The first cell of that study that was trained on the first camera of `train`, or else its first cell."""
        camera = Composition.of(min(train.streams, key=self.views.is_sound))
        earlier = [index for index, cell in enumerate(self.cells) if cell.study == study]
        return min(earlier, key=lambda index: self.cells[index].settings["train"] != camera, default=None)

    def _design(self, settings: Settings) -> Design:
        usual = papers_design(self._vocabulary)
        states = settings.get("states"), settings.get("phone_states")
        gaussians = settings.get("gaussians", usual.gaussians)
        return Design(*states, gaussians) if any(states) else Design(usual.word_states, usual.phone_states, gaussians)

    def _most_features(self, settings: Settings) -> int:
        """LDA gives no more than its input has, and fewer than there are classes."""
        kind = settings.get("features", System.features)
        streams = [one for key in ("train", "test") for one in settings[key].streams if not self.views.is_sound(one)]
        size = settings.get("N", System.N)
        static = min(ORDER if kind == "shape" else size, size, *(self._widths.get(one, size) for one in streams))
        classes = SILENCE_STATES + sum(self._design(settings).states(self._vocabulary, self._lexicon).values())
        return int(min(static * (2 * settings.get("J", System.J) + 1), classes - 1))

    def _sources(self) -> dict[str, Source]:
        """The streams that the cells use, the audio that segments them, and the views that primes point to."""
        terms = [term for cell in self.cells for key in ("train", "test") for term in cell.settings[key].terms]
        needed = {term.stream for term in terms} | {self.views.letters.get("A")}
        if self.experiment.roi_regression or any(term.mapped for term in terms):
            needed |= {self.views.letters.get("F"), self.views.letters.get("R")}
        needed |= {cell.settings.get("camera") for cell in self.cells}
        if any(cell.settings.get("turns") or "turns" in cell.space for cell in self.cells):
            needed |= {stream for stream, kind in self.views.kinds.items() if kind in FACE_VIEWS} - set(
                self.views.mirrors
            )
        needed |= {self.views.mirrors.get(stream or "") for stream in needed}
        kinds = [
            kind for cell in self.cells for kind in [cell.settings.get("features", ""), *cell.space.get("features", [])]
        ]
        contours = any("shape" in kind for kind in kinds)
        return {
            stream: Source(kind) if kind in ("audio", "features") else Source(kind, self.experiment.detector, contours)
            for stream, kind in self.views.kinds.items()
            if stream in needed
        }


def _filled(kind: type[T], values: Settings) -> T:
    """A dataclass from those of the values that it has fields for."""
    return kind(**{name: values[name] for name in vars(kind)["__dataclass_fields__"] if name in values})


def _weights(value: Any, train: Composition) -> list[tuple[float, ...]]:
    streams = len(train.streams)
    if isinstance(value, dict):
        _refuse_too_many(math.comb(round(1 / value["step"]) + streams - 1, streams - 1))
        return weight_grid(streams, round(1 / value["step"]))
    if len(value) != streams:
        raise AvsrError(f"weights = {list(value)} needs one value for each of {', '.join(train.streams)}")
    return [value]


def _refuse_too_many(count: float) -> None:
    if count > MOST_EVALUATIONS:
        raise AvsrError(f'it makes {count} evaluations and the limit is {MOST_EVALUATIONS}; list fewer or use "optuna"')
