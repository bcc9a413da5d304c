"""A corpus in blocks, and the map-reduce that every training and evaluation is written in.

Blocks are cut by the corpus alone and summed in order, so results do not depend on how many workers there are.
"""

import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Generic, TypeVar

Block = TypeVar("Block")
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
