"""Read what users save, from a local path or a URL such as s3://."""

import os
import re
from typing import TypeAlias

import fsspec

from avsr.errors import AvsrError

Location: TypeAlias = str | os.PathLike[str]

PROTOCOLS = ("s3", "file", "memory")
_DRIVE = re.compile("[A-Za-z]:/")


def is_url(location: str) -> bool:
    return "://" in location


def absolute(location: Location, folder: str = "") -> str:
    """Resolve a typed path against a folder or URL. URLs and Windows drive paths stay as they are."""
    typed = os.fspath(location)
    if is_url(typed) or _DRIVE.match(typed):
        return typed
    # Plain strings, since pathlib would take most of the time of reading a large manifest.
    typed = os.path.expanduser(typed)  # noqa: PTH111
    if is_url(folder) and not typed.startswith("/"):
        protocol, _, key = folder.partition("://")
        return f"{protocol}://{os.path.normpath(f'{key}/{typed}')}"
    return os.path.abspath(os.path.join(folder, typed))  # noqa: PTH100, PTH118


def filesystem(location: str) -> fsspec.AbstractFileSystem:
    """Where a file lives. Any name but a URL of ours is a local path, so a manifest cannot reach another service."""
    protocol = location.partition("://")[0]
    return fsspec.filesystem(protocol if is_url(location) and protocol in PROTOCOLS else "file")


def exists(location: str) -> bool:
    files = filesystem(location)
    if not is_url(location):
        return bool(files.isfile(location))
    try:  # `isfile` would answer no while the server is away
        return bool(files.info(location)["type"] == "file")
    except FileNotFoundError:
        return False


def not_found(location: str, hint: str = "") -> str:
    """The message for a missing file. The hint is for an ordinary path."""
    if is_url(location):
        hint = "" if location.partition("://")[0] in PROTOCOLS else "only paths and s3:// URLs are read; download it"
    elif _DRIVE.match(location):
        hint = "it is a Windows path; make it relative"
    return f'"{location}" does not exist' + (f" ({hint})" if hint else "")


def read_text(location: Location) -> str:
    """The content of a UTF-8 file, with every kind of line end as a newline."""
    name = os.fspath(location)
    opener = filesystem(name).open if is_url(name) else open  # fsspec cannot read a pipe
    try:
        with opener(name, "rt", encoding="utf-8-sig") as file:
            return str(file.read())
    except FileNotFoundError:
        raise AvsrError(not_found(name)) from None
    except IsADirectoryError:
        raise AvsrError(f'"{location}" is a folder; name a file in it') from None
    except UnicodeDecodeError:
        raise AvsrError(f'{location} is not UTF-8 text: save it as UTF-8 ("CSV UTF-8" in a spreadsheet)') from None
