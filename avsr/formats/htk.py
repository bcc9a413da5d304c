"""HTK's parameter files."""

import struct
from pathlib import Path

import numpy as np

from avsr.arrays import Floats
from avsr.errors import ClipError

TICKS_PER_SECOND = 10_000_000
USER = 9
"""The parameter kind for features that HTK did not compute."""

_HEADER = struct.Struct(">iihH")
_BASE_KIND = 0o77
_INTEGER_KINDS = (0, 5, 10)
"""WAVEFORM, IREFC and DISCRETE."""
_COMPRESSED = 0o2000
_CHECKSUM = 0o10000
_SCALE_ROWS = 4
"""A compressed file starts with a float32 scale and offset per column, which its header counts as four rows."""


def parse_htk(content: bytes, name: str) -> tuple[Floats, float]:
    """The (frames, dims) features of a parameter file, compressed or not, and its frames per second."""
    rows, period, width, kind = _HEADER.unpack(content[: _HEADER.size].ljust(_HEADER.size, b"\0"))
    body = content[_HEADER.size : len(content) - (2 if kind & _CHECKSUM else 0)]
    compressed = bool(kind & _COMPRESSED)
    dims, odd_bytes = divmod(width, 2 if compressed else 4)
    if kind & _BASE_KIND in _INTEGER_KINDS or min(rows - _SCALE_ROWS * compressed, period, dims) <= 0 or odd_bytes:
        raise ClipError(f'"{name}" is not an HTK feature file with at least one frame, in big-endian byte order')
    if len(body) != rows * width:
        raise ClipError(
            f'"{name}" holds {len(body):,} bytes of features where its HTK header promises {rows * width:,}; '
            "it is cut off, little-endian, or not an HTK file"
        )
    if compressed:
        scale, offset = np.frombuffer(body, ">f4", 2 * dims).reshape(2, dims)
        features = (np.frombuffer(body, ">i2").reshape(rows, dims)[_SCALE_ROWS:] + offset) / scale
    else:
        features = np.frombuffer(body, ">f4").reshape(rows, dims)
    return features.astype(np.float32), TICKS_PER_SECOND / period


def write_htk(path: Path, features: Floats, rate: float) -> None:
    """Write (frames, dims) features, at `rate` frames per second, with the kind USER."""
    header = _HEADER.pack(len(features), round(TICKS_PER_SECOND / rate), 4 * features.shape[1], USER)
    path.write_bytes(header + features.astype(">f4").tobytes())
