"""A trained localiser as one NumPy archive of plain arrays."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import numpy as np

from avsr.arrays import Array
from avsr.errors import AvsrError
from avsr.tracking.detectors.annotations import POINTS, TRACKED
from avsr.tracking.detectors.localiser import cascade, points
from avsr.tracking.detectors.localiser.cascade import Cascade
from avsr.tracking.detectors.localiser.detector import Localiser, ViewModel
from avsr.tracking.detectors.localiser.points import PointFinder

FORMAT = 1
FORMAT_KEY = "localiser_format"
MAX_BYTES = 50_000_000  # unpacked; a localiser for both views takes about 10 MB


def check_destination(path: Path) -> None:
    """Refuse, before the work of training, a path that cannot be written or that holds something else."""
    if path.exists() and not (zipfile.is_zipfile(path) and (zipfile.Path(path) / f"{FORMAT_KEY}.npy").exists()):
        raise AvsrError(f'"{path}" exists and is not a localiser; name another file')
    if not os.access(path.parent, os.W_OK):
        raise AvsrError(f'"{path.parent}" is not a local folder that can be written to; name a file in one that is')


def save_localiser(path: Path, models: Mapping[str, ViewModel]) -> None:
    arrays = {FORMAT_KEY: np.array(FORMAT)}
    for view, model in models.items():
        arrays[f"{view}.names"] = np.array(model.names)
        arrays |= {f"{view}.cascade.{name}": array for name, array in vars(model.cascade).items()}
        arrays |= {f"{view}.regressor.{name}": array for name, array in vars(model.regressor).items()}
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_localiser(path: Path) -> Localiser:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError("too large")
        content = path.read_bytes()
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        if arrays[FORMAT_KEY] != FORMAT:
            raise AvsrError(
                f'"{path}" has format {arrays[FORMAT_KEY]}, and this version reads {FORMAT}; train it again'
            )
        models = {view: _view_model(arrays, view) for view in POINTS if f"{view}.names" in arrays}
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise AvsrError(f'"{path}" is damaged or is not a localiser; `avsr localiser train` writes one') from error
    return Localiser(models, path.name, f"localiser-{FORMAT}-{hashlib.sha256(content).hexdigest()[:16]}")


def _view_model(arrays: Mapping[str, Array], view: str) -> ViewModel:
    names = tuple(arrays[f"{view}.names"].tolist())
    face = Cascade(*(arrays[f"{view}.cascade.{field.name}"] for field in fields(Cascade)))
    parts = PointFinder(*(arrays[f"{view}.regressor.{field.name}"] for field in fields(PointFinder)))
    # The compiled code does not check its indices.
    trees, (stages, stage_trees, *_) = len(face.floors), parts.leaves.shape
    if not (
        set(TRACKED[view]) <= set(names)
        and face.features.shape == (*face.thresholds.shape, 8) == (trees * cascade.DEPTH, 8)
        and face.leaves.shape == (trees, 2**cascade.DEPTH)
        and parts.features.shape == (*parts.anchors.shape, 8) == (stages, stage_trees * points.DEPTH, 8)
        and parts.leaves.shape[2:] == (2**points.DEPTH, *parts.shape.shape) == (2**points.DEPTH, len(names))
        and np.isin(parts.anchors, range(len(names))).all()
        and np.abs(face.features.astype(int)).max() <= cascade.REACH
        and np.abs(parts.features.astype(int)).max() <= max(points.REACHES)
    ):
        raise ValueError("the arrays do not fit together")
    return ViewModel(names, face, parts)
