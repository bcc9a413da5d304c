"""A command that writes a corpus may replace what an earlier run wrote, and nothing that a person wrote or edited."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from avsr.errors import AvsrError
from avsr.files import Location, is_url


def corpus_folder(folder: Location) -> Path:
    """The folder that a command was told to write to."""
    if is_url(str(folder)):
        raise AvsrError(f"{folder} is not a local folder; write the corpus to one, and then copy it there")
    path = Path(folder).expanduser()
    if path.is_file():
        raise AvsrError(f"{folder} is a file; name a folder for the corpus")
    return path


@contextmanager
def replacing(*paths: Path) -> Iterator[None]:
    """Remove the files, for the block to write anew. Each one's hash is then kept in a hidden file beside it."""
    records = {path: path.with_name(f".{path.name}.sha256") for path in paths}
    for path, record in records.items():
        if path.exists() and not (record.exists() and record.read_bytes() == _hash(path)):
            raise AvsrError(f"{path} was written or edited by someone else; move it away or choose another folder")
    for path in paths:
        path.unlink(missing_ok=True)
    yield
    for path, record in records.items():
        if path.exists():
            record.write_bytes(_hash(path))


def _hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()
