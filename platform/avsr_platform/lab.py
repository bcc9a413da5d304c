"""Run the stages of training and testing, each at most once, keeping their results in the store."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, get_type_hints

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from avsr.archive import unpack
from avsr.blocks import CORES
from avsr.training.evaluator import Evaluator
from avsr.training.trainer import Trainer
from avsr_platform.dataset import StoredDataset
from avsr_platform.store import Store, digest


class Job(NamedTuple):
    """A call of one of `Evaluator`'s stages, on one fold."""

    fold: str
    stage: str
    arguments: tuple[Hashable, ...]


class Workers(Protocol):
    def run(self, jobs: Sequence[Job]) -> Iterator[object]:
        """Do the jobs, and yield their results in order."""


@dataclass(frozen=True)
class StoreShelf:
    store: Store
    key: str

    def name(self, stage: str, arguments: str) -> str:
        return f"stages/{stage}/{digest(self.key, arguments)}"

    def load(self, stage: str, arguments: str) -> bytes | None:
        return self.store.load(self.name(stage, arguments))

    def save(self, stage: str, arguments: str, content: bytes) -> None:
        self.store.save(self.name(stage, arguments), content)


class Lab:
    """As `Workers`, it uses the threads of this process."""

    def __init__(self, datasets: Mapping[str, StoredDataset]) -> None:
        self.datasets = datasets
        self._shelves = {fold: StoreShelf(data.store, data.testing_key) for fold, data in datasets.items()}
        self._evaluators = {
            fold: Evaluator(Trainer(data, StoreShelf(data.store, data.training_key)), self._shelves[fold])
            for fold, data in datasets.items()
        }

    def key(self, job: Job) -> str:
        """A name that changes whenever the job's result could."""
        return self._shelves[job.fold].name(job.stage, repr(job.arguments))

    def stored(self, job: Job) -> Any:
        """The job's result, or None if it has yet to be done."""
        content = self._shelves[job.fold].load(job.stage, repr(job.arguments))
        return content and unpack(get_type_hints(getattr(Evaluator, job.stage))["return"], content, self.key(job))

    def do(self, job: Job) -> Any:
        return getattr(self._evaluators[job.fold], job.stage)(*job.arguments)

    def run(self, jobs: Sequence[Job]) -> Iterator[object]:
        # One BLAS thread, as on Ray's workers: more would add in another order and change the last digits.
        with threadpool_limits(1), ThreadPoolExecutor(CORES) as threads:
            yield from threads.map(self.do, jobs)


def do_all(lab: Lab, workers: Callable[[], Workers], jobs: Sequence[Job], label: str) -> list[Any]:
    """The jobs' results. `workers` is called only if some are not in the store yet."""
    results = {job: lab.stored(job) for job in jobs}
    missing = [job for job, result in results.items() if result is None]
    if missing:
        # One job of each system goes first: the others would only wait for it to be trained.
        leaders = set({(job.fold, job.arguments[0]): job for job in reversed(missing)}.values())
        missing.sort(key=lambda job: job not in leaders)
        done = tqdm(workers().run(missing), total=len(missing), desc=label, unit="job")
        results.update((job, result) for result, job in zip(done, missing, strict=True))
    return [results[job] for job in jobs]
