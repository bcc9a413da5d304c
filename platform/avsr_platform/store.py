"""A folder or an s3:// prefix that holds results and cached stages. Writes are atomic and safe to repeat."""

import errno
import hashlib
import json
import logging
import os
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import fsspec

from avsr.errors import AvsrError
from avsr.files import is_url
from avsr_platform.patience import patiently

T = TypeVar("T")
log = logging.getLogger(__name__)

DIGEST_LENGTH = 32
"""Hex digits. 128 bits do not collide by accident."""
CHECKSUM_LENGTH = 8
READERS = 16
"""Threads for many small reads, which mostly wait for the server."""


def digest(*parts: Any) -> str:
    """A name for JSON-able settings. The order of a dict's keys does not matter."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):0{CHECKSUM_LENGTH}x}"


def reach(url: str, action: Callable[[Any], T]) -> T:
    """Call `action` with the fsspec file system of `url`, waiting out an outage if that is S3."""
    if not is_url(url):
        return action(fsspec.filesystem("file"))
    from botocore import exceptions

    refusals = (PermissionError, exceptions.NoCredentialsError, exceptions.PartialCredentialsError)
    mistakes = (ValueError, exceptions.ParamValidationError, exceptions.ProfileNotFound)

    def passing(error: BaseException) -> bool:
        final = isinstance(error, (FileNotFoundError, AvsrError, *refusals, *mistakes)) or _disk_is_full(error)
        return isinstance(error, Exception) and not final

    try:
        # A cached listing would deny what another worker has just written.
        return patiently(
            lambda: action(fsspec.filesystem("s3", use_listings_cache=False)), server=f"S3 ({url})", passing=passing
        )
    except refusals as error:
        raise AvsrError(
            f"{url}: {error}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY on every node, "
            "or AWS_EC2_METADATA_DISABLED=false to use an EC2 instance's role."
        ) from error
    except mistakes as error:
        raise AvsrError(f"{url}: {error}") from error


def _disk_is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class Store:
    """`write` and `read` move plain files. `save` and `load` are for cached stages, and notice damage."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        url = os.fspath(url)
        self.remote = is_url(url)
        if self.remote and not (url.startswith("s3://") and url.removeprefix("s3://").strip("/")):
            raise AvsrError(f'"{url}" is neither a folder nor an address like s3://bucket/folder')
        self.root = url.rstrip("/") if self.remote else str(Path(url).expanduser().resolve())

    def __repr__(self) -> str:
        return f"Store({self.root!r})"

    def url(self, name: str = "") -> str:
        """The absolute path or s3:// address of a file."""
        return f"{self.root}/{name}" if name else self.root

    def exists(self, name: str) -> bool:
        return bool(reach(self.root, lambda files: files.exists(self.url(name))))

    def sizes(self, folder: str) -> dict[str, int]:
        """The bytes in each finished file of a folder, by the name that `read` takes."""
        try:
            entries = reach(self.root, lambda files: files.ls(self.url(folder), detail=True))
        except FileNotFoundError:
            return {}
        sizes = {entry["name"].rpartition("/")[2]: entry["size"] for entry in entries if entry["type"] == "file"}
        return {f"{folder}/{name}": size for name, size in sorted(sizes.items()) if not name.startswith(".")}

    def read(self, name: str) -> bytes | None:
        try:
            return bytes(reach(self.root, lambda files: files.cat_file(self.url(name))))
        except FileNotFoundError:
            return None

    def write(self, name: str, content: bytes) -> None:
        """Replace a file. A reader sees all of the old content or all of the new."""
        try:
            if self.remote:
                reach(self.root, lambda files: files.pipe_file(self.url(name), content))
            else:
                _replace(Path(self.url(name)), content)
        except OSError as error:
            if _disk_is_full(error):
                advice = "the disk is full. Free some space and run the same command again: finished work is kept"
            elif self.remote and isinstance(error, FileNotFoundError):
                advice = "its bucket does not exist. Create the bucket first"
            else:
                advice = error.strerror or str(error)
            raise AvsrError(f"cannot write {self.url(name)}: {advice}") from error

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            reach(self.root, lambda files: files.rm_file(self.url(name)))

    def save(self, name: str, content: bytes) -> None:
        """Write `content`, followed by its checksum."""
        self.write(name, content + checksum(content).encode())

    def load(self, name: str) -> bytes | None:
        """What `save` wrote, or None if it is missing or damaged, and so has to be computed again."""
        sealed = self.read(name)
        if sealed is None:
            return None
        content = sealed[:-CHECKSUM_LENGTH]
        if checksum(content).encode() == sealed[-CHECKSUM_LENGTH:]:
            return content
        log.warning("%s is damaged and will be rebuilt", self.url(name))
        return None

    def save_json(self, name: str, value: Any) -> None:
        self.save(name, json.dumps(value).encode())

    def load_json(self, name: str) -> Any:
        content = self.load(name)
        return None if content is None else json.loads(content)


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
