"""Know media by their content, so that a changed file is extracted again and a moved one is not."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from avsr.errors import AvsrError
from avsr.files import is_url
from avsr_platform.store import DIGEST_LENGTH, READERS, Store, digest, reach

SETTLED_SECONDS = 2.0
"""File times can be this coarse, so a younger file could change again without its times changing."""


def content_hashes(store: Store, manifest: str, files: Iterable[str]) -> dict[str, str]:
    """The hash of each file that exists. Only those that have changed since this manifest's last run are read."""
    name = f"contents/{digest(manifest)}"
    remembered = store.load_json(name) or {}

    def look(file: str) -> list[Any] | None:
        try:
            stamp = _stamp(file)
            known = remembered.get(file)
            return known if stamp and known and known[0] == stamp else [stamp, _hash(file)]
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    files = list(dict.fromkeys(files))
    with ThreadPoolExecutor(READERS) as threads:
        seen = tqdm(threads.map(look, files), total=len(files), desc="Reading media", unit="file", delay=2)
        found = {file: entry for file, entry in zip(files, seen, strict=True) if entry}
    if remembered | found != remembered:
        store.save_json(name, remembered | found)
    return {file: content for file, (_, content) in found.items()}


@contextmanager
def fetch(file: str, content: str) -> Iterator[str]:
    """A local path to a file, which must still have the hash `content`. One on S3 is copied for the while.

    The front end thus never meets the network, and an outage cannot be mistaken for a bad clip.
    """
    with ExitStack() as stack:
        local = file
        try:
            if is_url(file):
                local = str(Path(stack.enter_context(TemporaryDirectory(prefix="avsr-")), "clip" + Path(file).suffix))
                reach(file, lambda files: Path(local).write_bytes(files.cat_file(file)))
            found = _hash(local)
        except FileNotFoundError as error:
            raise AvsrError(
                f"a worker cannot find {file}. On a cluster, media must be on S3 or on a disk that every node shares."
            ) from error
        if found != content:
            raise AvsrError(f"{file} changed while the job was running. Run the same command again.")
        yield local


def _stamp(file: str) -> list[Any] | None:
    """Something that changes whenever the file does, or None if there is no such thing yet."""
    if is_url(file):
        entry = reach(file, lambda files: files.info(file))
        return [entry["size"], entry["ETag"]] if entry.get("ETag") else None
    status = Path(file).stat()
    if time.time() - status.st_ctime < SETTLED_SECONDS:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]  # no program can set ctime back


def _hash(file: str) -> str:
    def read(files: Any) -> str:
        with files.open(file, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:DIGEST_LENGTH]

    return reach(file, read)
