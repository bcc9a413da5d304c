"""OpenCV's detectors keep state while they run, so no two threads may use the same one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Pool(Generic[Item]):
    """Lends out objects, and makes another when all are in use."""

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make = make
        self._idle: SimpleQueue[Item] = SimpleQueue()

    @contextmanager
    def borrow(self) -> Iterator[Item]:
        try:
            item = self._idle.get_nowait()
        except Empty:
            item = self._make()
        yield item
        self._idle.put(item)
