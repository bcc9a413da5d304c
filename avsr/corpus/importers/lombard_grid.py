"""Lombard GRID: GRID's sentences in plain and Lombard speech, from synchronous front and side cameras."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from avsr.corpus.grammar import GRID, GRID_TEXT
from avsr.corpus.importers.common import VIDEO, Imported, find, nothing_found, report_left_out, split_seen, split_unseen
from avsr.corpus.importers.grid import sentence
from avsr.corpus.manifest import Utterance
from avsr.errors import ClipError

logger = logging.getLogger(__name__)

CORRUPT = frozenset({"s32_l_pwip9p", "s32_p_bwwj2n", "s33_l_pwajza", "s33_p_sgwq2s"})
"""Their front videos cannot be decoded."""
SIDE_SAMPLES = 3
"""How many side videos vote on which cheek the camera sees."""


def import_lombard_grid(folder: Path, *, split: str = "seen") -> Imported:
    """Join the `front`, `side` and `audio` folders by file name, wherever each archive was unpacked."""
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    for match in find(folder, rf"^.*[/_](front|side|audio)/(?:.*/)?(s\d+_[^/]+)(?:{VIDEO}|\.wav)"):
        parts[match[2]].setdefault(match[1].lower(), match.string)
    if not parts:
        raise nothing_found(folder, "front/s2_l_bbim3a.mov")
    corrupt = {name for name in CORRUPT & parts.keys() if "front" in parts[name]}
    unreadable = {name for name in parts if not _said(name)}
    report_left_out(corrupt, "the front video is corrupt")
    report_left_out(unreadable, "what was said is not a GRID sentence")
    names = sorted(parts.keys() - corrupt - unreadable)
    side = _side([parts[name]["side"] for name in names if "side" in parts[name]])
    columns = {"audio": "audio", "front": "frontal", "side": side}
    rows = [
        Utterance(
            name, name.split("_")[0], "", _said(name), {columns[part]: file for part, file in parts[name].items()}
        )
        for name in names
    ]
    # A talker says each sentence in both styles; one of the pair in training would give the other away.
    utterances = split_seen(rows, lambda row: f"{row.speaker} {row.words}") if split == "seen" else split_unseen(rows)
    return Imported(utterances, {column: column for column in columns.values()}, GRID_TEXT)


def _said(name: str) -> tuple[str, ...]:
    """The sentence at the end of a name. After `_WRONG_` that is what was said in place of the prompt."""
    spelled_out = tuple(re.split("[ _-]", name.partition("_WRONG_")[2].lower()))
    return spelled_out if GRID.accepts(spelled_out) else sentence(name.rpartition("_")[2])


def _side(videos: Sequence[str]) -> str:
    """`right` or `left`, as the tracker finds it."""
    from avsr.tracking.tracker import track_mouth

    votes: Counter[str] = Counter()
    for video in videos[:: max(1, len(videos) // SIDE_SAMPLES)][:SIDE_SAMPLES]:
        with suppress(ClipError):
            votes[track_mouth(video, view="auto").view] += 1
    if videos and votes["left"] == votes["right"]:
        logger.warning("Could not tell which cheek the side camera sees. If it is the left, rename the column `right`")
    return "left" if votes["left"] > votes["right"] else "right"
