"""The lab on a Ray cluster: one actor decides what is done, and tasks do it, block by block."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
from threadpoolctl import threadpool_limits

from avsr.blocks import Block, Blocks, Item, Result, take_steps
from avsr.scoring.errors import count_errors
from avsr.training.stages import kept
from avsr_platform.cluster import cpus, fetch_outcome, fetch_result, lost_work
from avsr_platform.dataset import StoredDataset
from avsr_platform.lab import Job, Lab

RETRIES = 5
"""How often work is started again after its process or node is lost."""


@ray.remote(max_retries=RETRIES)
def _apply(steps: Any, block: Any) -> Any:
    return take_steps(steps, block)


@ray.remote(max_retries=RETRIES)
def _apply_to_all(function: Callable[[list[Any]], Any], *blocks: list[Any]) -> Any:
    return function([item for block in blocks for item in block])


class RayBlocks(Blocks[Block]):
    """Blocks in the cluster's object store. Those on a node that dies are lost, and `LabActor` starts afresh."""

    def held(self) -> Blocks[Block]:
        shared = ray.put(self._steps)
        return RayBlocks(_apply.remote(shared, block) for block in self._blocks)

    def results(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        waiting = self.map(function).held()._blocks[::-1]
        while waiting:
            yield fetch_result(waiting.pop())

    def gathered(self: "RayBlocks[list[Item]]", functions: Sequence[Callable[[list[Item]], Result]]) -> list[Result]:
        blocks = self.held()._blocks
        return list(map(fetch_result, [_apply_to_all.remote(function, *blocks) for function in functions]))


@ray.remote(num_cpus=0, max_restarts=RETRIES, max_task_retries=RETRIES)
class LabActor:
    """It holds nothing that the store does not, so it can be restarted."""

    def __init__(self) -> None:
        threadpool_limits(1)
        self._losses = 0

    def do(self, datasets: list[Any], job: Job) -> Any:
        """`datasets` holds a reference, since Ray cannot restart an actor that was built from a large argument."""
        for _ in range(RETRIES):
            losses = self._losses
            with suppress(*lost_work()):
                return self._lab(datasets[0], losses).do(job)
            self._losses = max(self._losses, losses + 1)  # a new lab has no blocks, and so no lost ones
        return self._lab(datasets[0], self._losses).do(job)

    def wer(self, datasets: list[Any], job: Job, references: Sequence[Sequence[str]]) -> float:
        return count_errors(references, self.do(datasets, job).hypotheses).wer

    @kept(1)
    def _lab(self, datasets: Any, _losses: int) -> Lab:
        return Lab({fold: replace(data, spread=RayBlocks) for fold, data in ray.get(datasets).items()})


class RayLab:
    """A handle on the actor, which stays on the driver's node."""

    def __init__(self, datasets: Mapping[str, StoredDataset]) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
        # Each job holds its own features, so there are only as many as give every CPU a block, and one more to
        # keep them busy while a job sums and updates.
        threads = 1 + math.ceil((cpus() + 1) / min(len(data.cuts("train")) for data in datasets.values()))
        self._actor = cast(Any, LabActor).options(max_concurrency=threads, scheduling_strategy=here).remote()
        self._datasets = [ray.put(datasets)]

    def run(self, jobs: Sequence[Job]) -> Iterator[Any]:
        return map(fetch_outcome, [self._actor.do.remote(self._datasets, job) for job in jobs])

    def start(self, job: Job, references: Sequence[Sequence[str]]) -> Any:
        """Queue an evaluation, and return a reference to its WER."""
        return self._actor.wer.remote(self._datasets, job, references)

    def close(self) -> None:
        ray.kill(self._actor)
