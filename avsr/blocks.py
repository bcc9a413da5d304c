"""A corpus in blocks, and the map-reduce that every training and evaluation is written in.

Blocks are cut by the corpus alone and summed in order, so results do not depend on how many workers there are.
"""

import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from itertools import chain
from typing import Any, Generic, TypeVar, cast

Block = TypeVar("Block")
Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = ThreadPoolExecutor(CORES)


class Blocks(ABC, Generic[Block]):
    """`map` only notes a step, so that a chain of steps holds one block at a time and stores nothing between them."""

    def __init__(self, blocks: Iterable[Any], steps: tuple[Callable[[Any], Any], ...] = ()) -> None:
        self._blocks, self._steps = list(blocks), steps

    def map(self, function: Callable[[Block], Result]) -> "Blocks[Result]":
        return cast(Blocks[Result], type(self)(self._blocks, (*self._steps, function)))

    @abstractmethod
    def held(self) -> "Blocks[Block]":
        """The same blocks, made now and kept with the workers, for work that goes over them more than once."""

    @abstractmethod
    def results(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        """Each block's result, in order."""

    @abstractmethod
    def gathered(self: "Blocks[list[Item]]", functions: Sequence[Callable[[list[Item]], Result]]) -> list[Result]:
        """Each function's result on the items of all blocks together, for work that cannot be done block by block."""

    def total(self, function: Callable[[Block], Result]) -> Result:
        return reduce(operator.add, self.results(function))


class LocalBlocks(Blocks[Block]):
    """Blocks in this process, worked on by a thread per core."""

    def held(self) -> Blocks[Block]:
        return LocalBlocks(self.results(lambda block: block))

    def results(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        return _THREADS.map(partial(take_steps, (*self._steps, function)), self._blocks)

    def gathered(self: "LocalBlocks[list[Item]]", functions: Sequence[Callable[[list[Item]], Result]]) -> list[Result]:
        items = list(chain.from_iterable(self.held()._blocks))
        return list(_THREADS.map(lambda function: function(items), functions))


def take_steps(steps: Iterable[Callable[[Any], Any]], block: Any) -> Any:
    for step in steps:
        block = step(block)
    return block
