"""HTK's master label files."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from avsr.errors import AvsrError

HEADER = "#!MLF!#"

_LABEL = re.compile(r'(?:-?\d[\d.e+]*\s+){0,2}(?:"((?:\\.|[^"])*)"|(\S+))')
"""Up to two times, then the name. Scores and further levels may follow."""
_FILE_NAME = re.compile(r'"(.*\.(?:lab|rec|wrd|phn))"|"(.*/.*)"', re.IGNORECASE)


def parse_mlf(text: str, name: str) -> list[tuple[int, str, list[str]]]:
    """Each entry's line, its name without `*/` or suffix, and the first-level labels of its first alternative."""
    labels: list[str] | None = None
    entries = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.upper() == HEADER:
            continue
        if labels is None or _FILE_NAME.fullmatch(line):
            if "->" in line or "=>" in line:
                raise AvsrError(
                    f"{name} line {number}: labels kept in other folders are not read; merge them with HLEd"
                )
            labels = []
            pattern = unescape(line.strip('"')) if line.startswith('"*/') else line.strip('"').replace("\\", "/")
            entries.append((number, posixpath.splitext(pattern)[0].removeprefix("*/"), labels))
        elif line == ".":
            labels = None
        elif line == "///":
            labels = []  # further alternatives are read into a list that is not kept
        elif match := _LABEL.match(line):
            labels.append(unescape(match[1] or match[2] or ""))
    return entries


def format_mlf(transcripts: Mapping[str, Sequence[str]]) -> str:
    """A label file without times."""
    entries = (
        "\n".join([quote(f"*/{name}.lab"), *(word if word.isalpha() else quote(word) for word in words), ".\n"])
        for name, words in transcripts.items()
    )
    return f"{HEADER}\n{''.join(entries)}"


def quote(name: str) -> str:
    """A string that HTK reads back as it is."""
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'


def unescape(label: str) -> str:
    """HTK writes a backslash before quotes, and bytes above 127 in octal."""
    if "\\" not in label:
        return label
    raw = re.sub(rb"\\([0-3][0-7]{2})|\\(.)", lambda match: match[2] or bytes([int(match[1], 8)]), label.encode())
    return raw.decode(errors="replace")
