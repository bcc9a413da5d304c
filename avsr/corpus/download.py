"""Fetch the open corpora from Zenodo. A download goes on where it stopped, and is unpacked only if its MD5 is right."""

import hashlib
import json
import logging
import re
import shutil
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

import tenacity
from tqdm import tqdm

from avsr.errors import AvsrError

logger = logging.getLogger(__name__)

ZENODO = "https://zenodo.org"
TIMEOUT_SECONDS = 60
ATTEMPTS = 5


@dataclass(frozen=True)
class Record:
    number: int
    archives: str
    """A pattern for the files that the importer needs."""
    md5: dict[str, str]
    """Checksums known in advance. The other files are checked against the record's own list."""


RECORDS = {
    "grid": Record(3625687, r"s\d+\.zip", {"s1.zip": "cbd6556668f061b5c3681bc722659b39"}),
    "lombard-grid": Record(
        3736465,
        r"lombardgrid_(audio|front|side)\.zip",
        {
            "lombardgrid_audio.zip": "fa0cfc739705323b53ba50e148b3a144",
            "lombardgrid_front.zip": "63b546f53267ae3f4cffe0c772317ce1",
            "lombardgrid_side.zip": "7fdc4b94f1b04de896e890f4ade355e0",
        },
    ),
}


@dataclass(frozen=True)
class _Archive:
    url: str
    size: int
    md5: str


def download(record: Record, folder: Path, *, server: str, only: Collection[str] = ()) -> None:
    """Fetch and unpack a record's archives, or `only` those named. Archives already in the folder are kept."""
    if not re.match("https?://", server):
        raise AvsrError(f'the server "{server}" must start with https:// or http://')
    url = f"{server.rstrip('/')}/api/records/{record.number}"
    try:
        archives = _listing(record, url)
        if absent := sorted(set(only) - archives.keys()):
            raise AvsrError(f"the record has no {', '.join(absent)}; it has {', '.join(archives)}")
        wanted = {folder / name: archive for name, archive in archives.items() if not only or name in only}
        folder.mkdir(parents=True, exist_ok=True)
        logger.info("%d archives, %.1f GB", len(wanted), sum(archive.size for archive in wanted.values()) / 1e9)
        for path, archive in wanted.items():
            _obtain(archive, path)
            _unpack(path)
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise AvsrError(f"{url} failed ({error}); run the same command again to go on from here") from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, HTTPError):
        return error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code == HTTPStatus.TOO_MANY_REQUESTS
    return isinstance(error, URLError | HTTPException | ConnectionError | TimeoutError)


def _listing(record: Record, url: str) -> dict[str, _Archive]:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        try:
            files = {file["key"]: (int(file["size"]), str(file["checksum"])) for file in json.load(response)["files"]}
        except (ValueError, KeyError, TypeError):
            files = {}
    archives = {
        name: _Archive(f"{url}/files/{name}/content", size, record.md5.get(name, checksum.removeprefix("md5:")))
        for name, (size, checksum) in sorted(files.items())
        if re.fullmatch(record.archives, name)
    }
    if not archives:
        raise AvsrError(f"{url} does not list the corpus's files; fetch and unpack them yourself, then `avsr import`")
    return archives


def _obtain(archive: _Archive, path: Path) -> None:
    partial = path.with_name(f"{path.name}.part")
    if not path.exists():
        partial.touch()
        _fetch(archive, partial)
    with (path if path.exists() else partial).open("rb") as file:
        md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if md5 != archive.md5:
        partial.unlink(missing_ok=True)
        advice = "remove it and" if path.exists() else "it was discarded, so"
        raise AvsrError(f'"{path}" has the MD5 {md5}, not {archive.md5}; {advice} run the command again')
    if not path.exists():
        partial.rename(path)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_may_pass),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=tenacity.wait_exponential(multiplier=0.5, exp_base=4),
    before_sleep=tenacity.before_sleep_log(logger, logging.WARNING),
    reraise=True,
)
def _fetch(archive: _Archive, partial: Path) -> None:
    """Add the missing bytes to a partial file."""
    have = partial.stat().st_size
    if have >= archive.size:
        return
    with urlopen(Request(archive.url, headers={"Range": f"bytes={have}-"}), timeout=TIMEOUT_SECONDS) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:  # the server sends the whole file
            have = 0
        progress = tqdm.wrapattr(response, "read", archive.size, desc=partial.stem, initial=have, disable=None)
        with partial.open("ab" if have else "wb") as file, progress as counted:
            shutil.copyfileobj(counted, file)
    if partial.stat().st_size < archive.size:
        raise IncompleteRead(b"", archive.size - partial.stat().st_size)


def _unpack(path: Path) -> None:
    """Unpack beside the archive. zipfile keeps every member inside that folder."""
    logger.info("Unpacking %s", path)
    try:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path.parent)
    except zipfile.BadZipFile as error:
        raise AvsrError(f'"{path}" cannot be unpacked ({error}); try another unzip program') from None
