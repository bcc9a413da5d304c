"""Precomputed streams: a manifest cell that names an HTK file, or a matrix within a Kaldi archive."""

import re
import struct
from typing import BinaryIO

import numpy as np

from avsr.arrays import Floats
from avsr.errors import ClipError
from avsr.files import filesystem
from avsr.formats.htk import parse_htk

KALDI_RATE = 100
"""An archive does not store its frame rate. This is Kaldi's default."""

_ARCHIVE_CELL = re.compile(r"(?P<file>.+):(?P<offset>\d{1,18})(@(?P<rate>[1-9]\d*(\.\d+)?))?")


def archive_cell(entry: str, rate: float) -> str:
    """The cell for an scp entry `feats.ark:OFFSET` whose features have `rate` frames per second."""
    return entry if rate == KALDI_RATE else f"{entry}@{rate:g}"


def file_of(cell: str) -> str:
    """The file that a cell names, without any position in it."""
    match = _ARCHIVE_CELL.fullmatch(cell)
    return match["file"] if match else cell


def read_features(cell: str) -> tuple[Floats, Floats]:
    """The times and (frames, dims) float32 features of `file.htk`, `feats.ark:OFFSET` or `feats.ark:OFFSET@RATE`."""
    match = _ARCHIVE_CELL.fullmatch(cell)
    if cell.endswith(".ark"):
        raise ClipError(f'"{cell}" is a whole archive; name one matrix as in feats.scp, or use `avsr import kaldi`')
    try:
        with filesystem(cell).open(file_of(cell), "rb") as file:
            if match:
                file.seek(int(match["offset"]))
                features, rate = _read_matrix(file, cell), float(match["rate"] or KALDI_RATE)
            else:
                features, rate = parse_htk(file.read(), cell)
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        raise ClipError(f'"{file_of(cell)}" does not exist, or is not a file that may be read') from None
    if not np.isfinite(features).all():
        raise ClipError(f'"{cell}" holds NaN or infinite values; compute it again')
    return np.arange(len(features)) / rate, features


def _read_matrix(file: BinaryIO, cell: str) -> Floats:
    # kaldiio's general readers run pipe commands and load pickles. This one only reads numbers from an open file.
    from kaldiio.matio import read_matrix_or_vector

    try:
        matrix = read_matrix_or_vector(file)
    except (AssertionError, ValueError, OverflowError, MemoryError, struct.error):
        matrix = np.empty(0)
    if matrix.ndim != 2 or not matrix.size:
        raise ClipError(f'"{cell}" is not a whole binary Kaldi matrix; write the archive and its scp with copy-feats')
    return np.array(matrix, np.float32, order="C")
