"""OuluVS2: digit strings and phrases, as cropped mouths from five synchronous cameras."""

from collections import defaultdict
from pathlib import Path

from avsr.corpus.grammar import GRID_SLOTS
from avsr.corpus.importers.common import VIDEO, Imported, find, nothing_found, report_left_out, split_seen, split_unseen
from avsr.corpus.manifest import Utterance
from avsr.files import absolute

TEST_SPEAKERS = tuple(f"s{number}" for number in (6, 8, 9, 15, 26, 30, 34, 43, 44, 49, 51, 52))
UNUSABLE_SPEAKER = 29
VIEWS = {"1": "frontal", "2": "view30", "3": "view45", "4": "view60", "5": "right"}
REPEATS = 3
"""Each prompt is read three times in a row."""

_DIGITS = GRID_SLOTS["digit"]
_STRINGS = """1735162667 4029185904 1907880328 4912118551 8635402112
    2390016764 5271613670 9744435587 6385398565 7324019950"""
_PHRASES = (
    "excuse me | goodbye | hello | how are you | nice to meet you | "
    "see you | i am sorry | thank you | have a good time | you are welcome"
)
PROMPTS = [
    *(tuple(_DIGITS[int(digit)] for digit in string) for string in _STRINGS.split()),
    *(tuple(phrase.split()) for phrase in _PHRASES.split("|")),
]
PARTS = {"digits": (range(1, 31), f"< {' '.join(_DIGITS)} >\n"), "phrases": (range(31, 61), f"{_PHRASES}\n")}
"""Each part's utterance numbers and grammar. Utterances 61 to 70 are sentences that differ from speaker to speaker."""


def import_ouluvs2(folder: Path, *, split: str = "unseen", part: str = "digits") -> Imported:
    """Find `s1_v1_u1.mp4` and `s1_u1.wav` at any depth, outside the folders of uncropped (`orig`) video."""
    numbers, grammar = PARTS[part]
    media: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    root = len(absolute(folder))
    for match in find(folder, rf"/s(\d+)(?:_v([1-5]))?_u(\d+)(?(2){VIDEO}|\.wav)"):
        if int(match[3]) in numbers and not (match[2] and "/orig" in match.string[root:].lower()):
            media[int(match[1]), int(match[3])].setdefault(VIEWS.get(match[2], "audio"), match.string)
    if not media:
        raise nothing_found(folder, f"1/1/s1_v1_u{numbers[0]}.mp4")
    rows = [
        Utterance(f"s{speaker}_u{number}", f"s{speaker}", "", PROMPTS[(number - 1) // REPEATS], files)
        for (speaker, number), files in sorted(media.items())
    ]
    unusable = {row.id for row in rows if row.speaker == f"s{UNUSABLE_SPEAKER}"}
    report_left_out(unusable, f"the usual protocol has no speaker {UNUSABLE_SPEAKER}")
    rows = [row for row in rows if row.id not in unusable]
    utterances = split_seen(rows) if split == "seen" else split_unseen(rows, TEST_SPEAKERS)
    return Imported(utterances, {"audio": "audio"} | dict.fromkeys(VIEWS.values(), "mouth"), grammar)
