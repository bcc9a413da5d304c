"""GRID (Cooke, Barker, Cunningham and Shao, 2006).

The words come from the file names and the sound from the videos. The corpus's alignments are not read, since many
lie in another speaker's folder and some are off; nor are its WAV files, which are trimmed and so out of step.
"""

from pathlib import Path

from avsr.corpus.grammar import GRID_SLOTS, GRID_TEXT
from avsr.corpus.importers.common import VIDEO, Imported, find, nothing_found, report_left_out, split_seen, split_unseen
from avsr.corpus.manifest import Utterance

UNSEEN_TEST_SPEAKERS = ("s1", "s2", "s20", "s22")
"""The usual split for unseen speakers."""

_CODES = [
    dict(zip("z123456789" if slot == "digit" else [word[0] for word in words], words, strict=True))
    for slot, words in GRID_SLOTS.items()
]


def sentence(code: str) -> tuple[str, ...]:
    """The words that a name such as `swwp2s` spells, or none if it is not a GRID sentence."""
    words = tuple(slot.get(letter, "") for slot, letter in zip(_CODES, code.lower(), strict=False))
    return words if len(code) == len(_CODES) and all(words) else ()


def import_grid(folder: Path, *, split: str = "seen") -> Imported:
    """Find the videos at any depth below a speaker's folder: `s1/`, `s1/video/mpg_6000/`, `s1_processed/`."""
    rows: dict[str, Utterance] = {}
    strangers, copies = [], []
    for match in find(folder, rf"^.*/s(\d\d?)(?:[._-][^/]*)?/(?:.*/)?([^/]+){VIDEO}"):
        speaker, code, video = f"s{int(match[1])}", match[2].lower(), match.string
        identifier = f"{speaker}_{code}"
        if not sentence(code):
            strangers.append(video)
        elif identifier in rows:
            copies.append(video)
        else:
            rows[identifier] = Utterance(identifier, speaker, "", sentence(code), {"audio": video, "frontal": video})
    if not rows:
        raise nothing_found(folder, "s1/bbaf2n.mpg")
    report_left_out(strangers, "the name spells no GRID sentence")
    report_left_out(copies, "a second copy of an utterance")
    found = list(rows.values())
    utterances = split_seen(found) if split == "seen" else split_unseen(found, UNSEEN_TEST_SPEAKERS)
    return Imported(utterances, {"audio": "audio", "frontal": "frontal"}, GRID_TEXT)
