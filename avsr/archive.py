"""Dataclasses of arrays as NumPy `.npz` files, with no pickle: the arrays, and JSON that says where each belongs."""

import io
import json
import types
import zipfile
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from avsr.arrays import Array
from avsr.errors import AvsrError

T = TypeVar("T")

FORMAT = 1
"""Renaming or removing a stored class's field needs a new number and a migration; adding one with a default doesn't."""


def pack(value: object) -> bytes:
    """The same value always gives the same bytes."""
    arrays: dict[str, Array] = {}

    def describe(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            arrays[str(len(arrays))] = item
            return str(len(arrays) - 1)
        if is_dataclass(item):
            return {field.name: getattr(item, field.name) for field in fields(item)}
        return sorted(item) if isinstance(item, frozenset) else item.item()

    contents = json.dumps({"format": FORMAT, "value": value}, default=describe)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, contents=np.frombuffer(contents.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def unpack(kind: type[T], content: bytes, name: str) -> T:
    """Read what `pack` wrote for a value of type `kind`. `name` is for messages."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as arrays:
            contents = json.loads(arrays["contents"].tobytes())
            if contents["format"] != FORMAT:
                raise AvsrError(f"{name} has format {contents['format']} and this version reads {FORMAT}; upgrade avsr")
            return cast(T, _build(kind, contents["value"], arrays))
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise AvsrError(f"{name} is damaged, or was not written by avsr ({error})") from error


def _build(kind: Any, value: Any, arrays: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if value is None or kind in (str, int, float, bool):
        return value
    if types.NoneType in parts:
        return _build(parts[0], value, arrays)
    if is_dataclass(kind):
        hints = get_type_hints(kind)
        return cast(Any, kind)(**{name: _build(hints[name], item, arrays) for name, item in value.items()})
    if origin in (tuple, frozenset):
        kinds = [parts[0]] * len(value) if origin is frozenset or parts[-1] is ... else parts
        return origin(_build(*pair, arrays) for pair in zip(kinds, value, strict=True))
    return arrays[value]
