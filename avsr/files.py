"""Read what users save, from a local path or a URL such as s3://."""

import os
import re
from typing import TypeAlias

import fsspec

from avsr.errors import AvsrError

Location: TypeAlias = str | os.PathLike[str]


def is_url(location: str) -> bool:
    return "://" in location


def absolute(location: Location, folder: str = "") -> str:
    """Resolve a typed path against a folder or URL. URLs and Windows drive paths stay as they are."""
    typed = os.fspath(location)
    if is_url(typed) or re.match("[A-Za-z]:/", typed):
        return typed
    # Plain strings, since pathlib would take most of the time of reading a large manifest.
    typed = os.path.expanduser(typed)  # noqa: PTH111
    if is_url(folder) and not typed.startswith("/"):
        protocol, _, key = folder.partition("://")
        return f"{protocol}://{os.path.normpath(f'{key}/{typed}')}"
    return os.path.abspath(os.path.join(folder, typed))  # noqa: PTH100, PTH118


def exists(location: str) -> bool:
    filesystem, path = fsspec.url_to_fs(location)
    return bool(filesystem.isfile(path))


def read_text(location: Location) -> str:
    """The content of a UTF-8 file, with every kind of line end as a newline."""
    try:
        with fsspec.open(os.fspath(location), "rt", encoding="utf-8-sig", expand=False) as file:
            return str(file.read())
    except FileNotFoundError:
        raise AvsrError(f'"{location}" does not exist') from None
    except IsADirectoryError:
        raise AvsrError(f'"{location}" is a folder; name a file in it') from None
    except UnicodeDecodeError:
        raise AvsrError(f'{location} is not UTF-8 text: save it as UTF-8 ("CSV UTF-8" in a spreadsheet)') from None
