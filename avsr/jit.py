"""How every Numba kernel is compiled: cached on disk, and free of the interpreter lock."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from avsr.arrays import Array

Function = TypeVar("Function", bound=Callable[..., object])

# Every fast-math licence but "no infinities": minus infinity is the score of a dead path.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}
_KERNEL: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}
_INNER_LOOP: dict[str, Any] = _KERNEL | {"_nrt": False}
_INLINED: dict[str, Any] = _INNER_LOOP | {
    "cache": False,
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function at its first call."""
    return cast(Function, numba.njit(function, **_KERNEL))


def inner_loop(function: Function) -> Function:
    """Compile a function that allocates nothing, and so can pass arrays around without counting references."""
    return cast(Function, numba.njit(function, **_INNER_LOOP))


def inlined(function: Function) -> Function:
    """A part of an inner loop, which only compiled code calls. It becomes part of its caller, and is cached with it.

    Numba watches only the caller's file: after editing one that another file calls, delete that file's `__pycache__`.
    """
    return cast(Function, numba.njit(function, **_INLINED))


def frozen(array: Array, dtype: type) -> Array:
    """A read-only contiguous view. Arrays from a cluster arrive read-only, and Numba compiles anew for each variety."""
    view: Array = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view
