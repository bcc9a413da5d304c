"""A corpus in blocks, and the map-reduce that every training and evaluation is written in.

Blocks are cut by the corpus alone and summed in order, so results do not depend on how many workers there are.
"""

import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import chain
from typing import Generic, TypeVar

Block = TypeVar("Block")
Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = ThreadPoolExecutor(CORES)


class Blocks(ABC, Generic[Block]):
    @abstractmethod
    def map(self, function: Callable[[Block], Result]) -> "Blocks[Result]":
        """New blocks, which stay with the workers."""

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

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._blocks = list(blocks)

    def map(self, function: Callable[[Block], Result]) -> Blocks[Result]:
        return LocalBlocks(self.results(function))

    def results(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        return _THREADS.map(function, self._blocks)

    def gathered(self: "LocalBlocks[list[Item]]", functions: Sequence[Callable[[list[Item]], Result]]) -> list[Result]:
        items = list(chain.from_iterable(self._blocks))
        return list(_THREADS.map(lambda function: function(items), functions))
