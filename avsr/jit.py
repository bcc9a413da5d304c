"""How every Numba kernel is compiled: cached on disk, and free of the interpreter lock."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from avsr.arrays import Array

Function = TypeVar("Function", bound=Callable[..., object])

# Every fast-math licence but "no infinities": minus infinity is the score of a dead path.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}


def kernel(function: Function) -> Function:
    """Compile a function at its first call."""
    return cast(Function, numba.njit(function, **_OPTIONS))


def inner_loop(function: Function) -> Function:
    """Compile a function that allocates nothing, and so can pass arrays around without counting references."""
    return cast(Function, numba.njit(function, **_OPTIONS, _nrt=False))


def frozen(array: Array, dtype: type) -> Array:
    """A read-only contiguous view. Arrays from a cluster arrive read-only, and Numba compiles anew for each variety."""
    view: Array = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view
