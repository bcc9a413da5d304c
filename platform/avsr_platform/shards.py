"""Parquet shards of extracted recordings, and the index that says which clip is where.

`shards/NAME-CHECKSUM.parquet` has a row per clip and a column per field of `Recording`. An array is stored flat,
beside a column `FIELD_shape`; pictures and samples as their little-endian bytes. `index/NAME` describes the rows, and
is written once the shard is whole.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from avsr.arrays import Array
from avsr.errors import AvsrError
from avsr.recording import Recording
from avsr_platform.extractor import FORMAT, Extractor, Request, detector_key
from avsr_platform.store import READERS, Store, checksum, digest

log = logging.getLogger(__name__)

FIELDS = tuple(field.name for field in fields(Recording))
EXTRAS = frozenset({"rois", "contours", "samples"})
"""The bulky fields, which are decoded only when asked for."""
AS_BYTES = {"rois": "u1", "samples": "<i2"}
"""In a list, Parquet would give each of their values four bytes."""


@dataclass(frozen=True)
class Clip:
    """One extracted stream of one utterance. Only `key` belongs in a hash: the rest says where it is today."""

    key: str
    """Hash of the content, the source, the detector and the front end's version."""
    shard: str
    row: int
    frames: int
    width: int
    """Values per frame."""
    seconds: float
    rate: float
    """Frames per second."""
    confidence: float
    """The mean over the frames."""
    detector: str
    origin: str
    request: Request
    """How to extract it again, should its shard be damaged."""


def clip_key(request: Request, made: Clip | Recording) -> str:
    """The default detector depends on the footage's origin, which is known only once the file has been opened."""
    return digest(request.key, detector_key(request.source, made.detector, made.origin))


def write_shard(store: Store, recordings: dict[Request, Recording]) -> list[Clip]:
    """Store some recordings. Writing the same ones again leaves the same two files."""
    if not recordings:
        return []
    rows = [_describe(request, recording) for request, recording in recordings.items()]
    columns = {"key": pa.array([row["key"] for row in rows])}
    for name in FIELDS:
        columns |= _to_columns(name, [getattr(recording, name) for recording in recordings.values()])
    sink = pa.BufferOutputStream()
    table = pa.table(columns, metadata={"avsr_shard_format": str(FORMAT)})
    # Features and pictures hardly compress, and a shard is read once for every pass of training.
    pq.write_table(table, sink, compression="none", use_dictionary=False, write_statistics=False)
    content = sink.getvalue().to_pybytes()
    name = digest([row["key"] for row in rows])
    shard = f"shards/{name}-{checksum(content)}.parquet"
    store.write(shard, content)
    entries = [{"request": request.key, **row} for request, row in zip(recordings, rows, strict=True)]
    index = {"format": FORMAT, "shard": shard, "bytes": len(content), "clips": entries}
    store.save_json(f"index/{name}", index)
    return _clips(index, {request.key: request for request in recordings})


def find_clips(store: Store, requests: Collection[Request]) -> dict[str, Clip]:
    """Those of the requests that are stored already, by `Request.key`."""
    wanted = {request.key: request for request in requests}
    names = store.sizes("index")
    sizes = store.sizes("shards")  # second, since a shard is written before its index
    with ThreadPoolExecutor(READERS) as threads:
        indexes = [index for index in threads.map(store.load_json, names) if index and index["format"] == FORMAT]
    found: dict[str, Clip] = {}
    for index in indexes:
        clips = _clips(index, wanted)
        if sizes.get(index["shard"]) == index["bytes"]:
            found |= {clip.request.key: clip for clip in clips if clip.key == clip_key(clip.request, clip)}
        elif clips and index["shard"] in sizes:
            _discard(store, index["shard"])
    return found


def load_recordings(store: Store, clips: Sequence[Clip], *, extras: Collection[str] = ()) -> list[Recording]:
    """The clips' recordings, in order. `extras` names the bulky fields wanted: rois, contours or samples."""
    if unknown := set(extras) - EXTRAS:
        raise ValueError(f"extras must be among {sorted(EXTRAS)}, not {sorted(unknown)}")
    names = [name for name in FIELDS if name not in EXTRAS or name in extras]
    by_shard: dict[str, dict[str, Clip]] = defaultdict(dict)
    for clip in clips:
        by_shard[clip.shard][clip.key] = clip
    loaded = {}
    for group in by_shard.values():
        members = list(group.values())
        content = _read_whole(store, members[0].shard)
        if content is None:
            members, content = _rebuild(store, members)
        file = pq.ParquetFile(pa.BufferReader(content))
        columns = [column for column in file.schema_arrow.names if column.removesuffix("_shape") in names]
        table = file.read(columns, use_threads=False)
        for clip in members:
            loaded[clip.key] = Recording(**{name: _from_columns(table, name, clip.row) for name in names})
    return [loaded[clip.key] for clip in clips]


def _describe(request: Request, recording: Recording) -> dict[str, Any]:
    frames = len(recording.times)
    rate = (frames - 1) / float(recording.times[-1] - recording.times[0]) if frames > 1 else 0.0
    return {
        "key": clip_key(request, recording),
        "frames": frames,
        "width": recording.features.shape[1],
        "seconds": frames / rate if rate else 0.0,
        "rate": rate,
        "confidence": float(recording.confidence.mean()) if frames else 0.0,
        "detector": recording.detector,
        "origin": recording.origin,
    }


def _clips(index: dict[str, Any], wanted: dict[str, Request]) -> list[Clip]:
    return [
        Clip(**entry | {"request": wanted[entry["request"]]}, shard=index["shard"], row=row)
        for row, entry in enumerate(index["clips"])
        if entry["request"] in wanted
    ]


def _to_columns(name: str, values: list[Any]) -> dict[str, Any]:
    if not any(isinstance(value, np.ndarray) for value in values):
        return {name: pa.array(values)}

    def flat(value: Array) -> Array | bytes:
        return value.astype(AS_BYTES[name]).tobytes() if name in AS_BYTES else value.ravel()

    return {
        name: pa.array([None if value is None else flat(value) for value in values]),
        f"{name}_shape": pa.array([None if value is None else value.shape for value in values]),
    }


def _from_columns(table: pa.Table, name: str, row: int) -> Any:
    cell = table[name][row]
    if f"{name}_shape" not in table.column_names or not cell.is_valid:
        return cell.as_py()
    flat = np.frombuffer(cell.as_buffer(), AS_BYTES[name]) if name in AS_BYTES else np.from_dlpack(cell.values)
    # A copy is writable, and does not keep the whole shard in memory.
    return flat.reshape(table[f"{name}_shape"][row].as_py()).copy()


def _read_whole(store: Store, shard: str) -> bytes | None:
    content = store.read(shard)
    if content is None or shard.endswith(f"-{checksum(content)}.parquet"):
        return content
    _discard(store, shard)
    return None


def _discard(store: Store, shard: str) -> None:
    log.warning("%s is damaged and will be rebuilt", store.url(shard))
    store.remove(shard)


def _rebuild(store: Store, lost: list[Clip]) -> tuple[list[Clip], bytes]:
    """Put the clips of a lost shard into another, unless an earlier call has done so."""
    requests = {clip.request.key: clip.request for clip in lost}
    index = store.load_json(f"index/{digest([clip.key for clip in lost])}")
    if index and (content := _read_whole(store, index["shard"])):
        return _clips(index, requests), content
    with closing(Extractor()) as extractor:
        clips = write_shard(store, {request: extractor.extract(request) for request in requests.values()})
    content = _read_whole(store, clips[0].shard)
    if content is None or [clip.key for clip in clips] != [clip.key for clip in lost]:
        raise AvsrError(f"{store.url(lost[0].shard)} is damaged and could not be rebuilt. Run the same command again.")
    return clips, content
