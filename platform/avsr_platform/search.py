"""Choose each cell's settings by word error rate on held-out data."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from avsr.scoring.errors import count_errors
from avsr.training.settings import Condition, System
from avsr_platform.experiments.plan import Cell, Plan, Settings, combinations
from avsr_platform.experiments.protocols import Fold
from avsr_platform.lab import Job, Lab, do_all


class Search:
    """One cell on one fold. It hands out held-out jobs, and reads their results from the store."""

    def __init__(self, plan: Plan, lab: Lab, cell: int, fold: str, rows: Fold, after: "Search | None") -> None:
        self.index, self.fold, self.rows = cell, fold, rows
        self.cell: Cell = plan.cells[cell]
        self.references = [row.words for row in rows["heldout"]]
        self.tried: list[tuple[Settings, float]] = []
        """Each point of the space that has been scored, with its WER."""
        self._plan, self._lab, self._after = plan, lab, after
        self._running: dict[Job, Settings] = {}
        self._grid = list(combinations(self.cell.space)) if plan.experiment.method == "grid" else None
        self.size = (
            len(self._grid)
            if self._grid
            else min(plan.experiment.trials, math.prod(map(len, self.cell.space.values())))
        )
        self._points = iter(self._grid) if self._grid else self._suggestions()

    @property
    def done(self) -> bool:
        """A cell with nothing to choose needs no search."""
        return (not self.cell.space or len(self.tried) == self.size) and (not self._after or self._after.done)

    def job(self, point: Settings, split: str) -> Job:
        return Job(self.fold, "outcome", (*self.resolve(point), split))

    def resolve(self, point: Settings) -> tuple[System, Condition]:
        return self._plan.resolve(self.settings(point), self._lab.datasets[self.fold].rate)

    def settings(self, point: Settings) -> Settings:
        inherited = self._after.choices() if self._after else {}
        irrelevant = self._plan.irrelevant(self.cell.settings)
        return {key: value for key, value in inherited.items() if key not in irrelevant} | self.cell.settings | point

    def choices(self) -> Settings:
        """What this search and those before it chose."""
        return (self._after.choices() if self._after else {}) | self.best()

    def points(self) -> list[Settings]:
        """Those that were tried, in the order of the space whatever order they finished in."""
        tried = [point for point, _ in self.tried] if self.cell.space else [{}]
        return sorted(tried, key=lambda point: [values.index(point[key]) for key, values in self.cell.space.items()])

    def best(self) -> Settings:
        """The point with the lowest WER. Of several, the middle one, which is the farthest from the worse ones."""
        lowest = min((wer for _, wer in self.tried), default=0)
        tied = [point for point in self.points() if not self.tried or (point, lowest) in self.tried]
        return tied[(len(tied) - 1) // 2]

    def ask(self) -> Job | None:
        """The next job that is not in the store yet, or None if there is none to give now."""
        # Optuna sees every result before its next suggestion, so that the number of workers changes nothing.
        while self._ready and len(self.tried) + len(self._running) < self.size and (self._grid or not self._running):
            point = next(self._points)
            job = self.job(point, "heldout")
            self._running[job] = point
            if self.tell(job) is None:
                return job
        return None

    def tell(self, job: Job) -> float | None:
        """Take note that a job has ended, and return its WER; or None if the store does not have it."""
        outcome = self._lab.stored(job)
        if outcome is None:
            return None
        self.tried.append((self._running.pop(job), count_errors(self.references, outcome.hypotheses).wer))
        return self.tried[-1][1]

    @property
    def _ready(self) -> bool:
        return bool(self.cell.space) and (not self._after or self._after.done)

    def _suggestions(self) -> Iterator[Settings]:
        """Distinct points from Optuna's TPE, over the positions in each list of values."""
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=self._plan.experiment.seed, n_startup_trials=max(3, self.size // 3))
        study: Any = optuna.create_study(sampler=sampler)
        while True:
            trial = study.ask()
            point = {key: values[trial.suggest_int(key, 0, len(values) - 1)] for key, values in self.cell.space.items()}
            if point not in self.points():
                yield point
            elif len(study.trials) > 3 * self.size:  # it keeps to what it knows, so take what is left in order
                yield from (one for one in combinations(self.cell.space) if one not in self.points())
            study.tell(trial, next(wer for one, wer in self.tried if one == point))


def next_job(searches: Sequence[Search]) -> tuple[Search, Job] | None:
    return next(((search, job) for search in searches if (job := search.ask())), None)


def search_here(searches: Sequence[Search], lab: Lab) -> None:
    """Finish the searches on this process's threads, with no Ray."""
    while asked := list(iter(lambda: next_job(searches), None)):
        do_all(lab, lambda: lab, [job for _, job in asked], "Searching")
        for search, job in asked:
            search.tell(job)
