"""A Numba type for sixteen float32 values that are worked on at once.

LLVM maps it to whatever vector registers the processor has. Numba's own vectoriser cannot keep a running sum in
registers across an outer loop, nor vectorise `exp` and `log`, and scoring a Gaussian mixture is little else.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from avsr.arrays import Floats
from avsr.jit import inlined

LANES = 16
Lanes: TypeAlias = Any

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS = ir.Constant(_INTS, [23] * LANES)
_EXPONENT_BIAS = ir.Constant(_INTS, [127] * LANES)
_LN2 = math.log(2)


class _LanesType(types.Type):
    pass


_TYPE = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


def _vector_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(_address(context, builder, signature, arguments), _FLOATS.as_pointer())


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_FLOATS, None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(_INTS, None))


def _load(_: Any, array: Any, offset: Any) -> Any:
    return _TYPE(array, types.intp), lambda *call: call[1].load(_vector_address(*call), align=4)


def _load_one(_: Any, array: Any, offset: Any) -> Any:
    return _TYPE(array, types.intp), lambda *call: _repeat(call[1], call[1].load(_address(*call)))


def _store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _vector_address(context, builder, signature, arguments), align=4)

    return types.none(array, types.intp, _TYPE), generate


def _spread(_: Any, value: Any) -> Any:
    return _TYPE(types.float32), lambda context, builder, signature, arguments: _repeat(builder, arguments[0])


load: Any = intrinsic(_load)
"""load(array, offset): the sixteen values from a flat offset of a contiguous float32 array."""
load_one: Any = intrinsic(_load_one)
"""load_one(array, offset): the value at that offset, in every lane."""
store: Any = intrinsic(_store)
"""store(array, offset, lanes)"""
spread: Any = intrinsic(_spread)
"""spread(number): that number in every lane."""


def rows_of_lanes(rows: int) -> Floats:
    """(rows, LANES) zeros, aligned so that no row straddles two cache lines and takes two loads."""
    room = np.zeros((rows + 1) * LANES, np.float32)
    skip = -(room.ctypes.data // room.itemsize) % LANES
    return room[skip : skip + rows * LANES].reshape(rows, LANES)


def _define(function: Any, arity: int, generate: Callable[..., Any]) -> Any:
    """Give `function` a meaning for `arity` Lanes arguments, as `generate(builder, *arguments)`."""
    typers: dict[int, Any] = {
        1: lambda a: _TYPE if a == _TYPE else None,
        2: lambda a, b: _TYPE if a == b == _TYPE else None,
    }
    type_callable(function)(lambda context: typers[arity])
    lower_builtin(function, *[_TYPE] * arity)(lambda context, builder, _, arguments: generate(builder, *arguments))
    return function


def _floor(builder: Any, x: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.floor.v{LANES}f32"), [x])


def _power_of_two(builder: Any, whole: Any) -> Any:
    biased = builder.add(builder.fptosi(whole, _INTS), _EXPONENT_BIAS)
    return builder.bitcast(builder.shl(biased, _MANTISSA_BITS), _FLOATS)


def _binary_exponent(builder: Any, x: Any) -> Any:
    return builder.sitofp(builder.sub(builder.lshr(builder.bitcast(x, _INTS), _MANTISSA_BITS), _EXPONENT_BIAS), _FLOATS)


_define(operator.add, 2, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, 2, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, 2, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, 2, lambda builder, a, b: builder.fdiv(a, b))
larger = _define(lambda a, b: None, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
floor = _define(lambda x: None, 1, _floor)
power_of_two = _define(lambda whole: None, 1, _power_of_two)
binary_exponent = _define(lambda x: None, 1, _binary_exponent)


@inlined
def exp(x: Lanes) -> Lanes:
    """e to the x, for x <= 0, to float32 precision: a power of two times a short Taylor series."""
    x = larger(x, spread(-80.0))
    twos = floor(x * spread(1 / _LN2) + spread(0.5))
    rest = x - twos * spread(_LN2)
    series = spread(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + spread(coefficient)
    return series * power_of_two(twos)


@inlined
def log(x: Lanes) -> Lanes:
    """The logarithm of a positive x, to float32 precision: its exponent plus the artanh series of its mantissa."""
    twos = binary_exponent(x * spread(math.sqrt(2)))
    scale = power_of_two(twos)
    ratio = (x - scale) / (x + scale)
    series = spread(2 / 7)
    for coefficient in (2 / 5, 2 / 3, 2.0):
        series = series * ratio * ratio + spread(coefficient)
    return series * ratio + twos * spread(_LN2)
