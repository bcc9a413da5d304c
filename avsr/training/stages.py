"""Compute each step once, however many threads, systems or runs ask for it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import wraps
from typing import Any, Protocol, TypeVar, cast, get_type_hints

from avsr.archive import pack, unpack

Method = TypeVar("Method", bound=Callable[..., Any])


class Shelf(Protocol):
    """Where finished stages are stored. It belongs to one set of training data."""

    def load(self, stage: str, arguments: str) -> bytes | None: ...

    def save(self, stage: str, arguments: str, content: bytes) -> None: ...


class Memo:
    """The latest results, by key. A thread that asks for one that is being computed waits for it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._results: OrderedDict[Hashable, Future[Any]] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        mine: Future[Any] = Future()
        with self._lock:
            future = self._results.setdefault(key, mine)
            self._results.move_to_end(key)
            for old in [old for old, result in self._results.items() if result.done()][: -self._size]:
                del self._results[old]
        if future is mine:
            try:
                mine.set_result(compute())
            except BaseException as error:
                with self._lock:
                    del self._results[key]
                mine.set_exception(error)
        return future.result()


def kept(size: int) -> Callable[[Method], Method]:
    """Keep a method's latest `size` results in memory, per instance."""

    def decorate(method: Method) -> Method:
        @wraps(method)
        def remembered(self: Any, *arguments: Hashable) -> Any:
            memo = vars(self).setdefault(f"_{method.__name__}_memo", Memo(size))
            return memo.get(arguments, lambda: method(self, *arguments))

        return cast(Method, remembered)

    return decorate


def stage(method: Method) -> Method:
    """Store a method's results on `self.shelf`, by its name and arguments."""

    @wraps(method)
    def stored(self: Any, *arguments: Hashable) -> Any:
        content = self.shelf.load(method.__name__, repr(arguments))
        if content is None:
            content = pack(method(self, *arguments))
            self.shelf.save(method.__name__, repr(arguments), content)
        return unpack(get_type_hints(method)["return"], content, method.__name__)

    return kept(32)(cast(Method, stored))
