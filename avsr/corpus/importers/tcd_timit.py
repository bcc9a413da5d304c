"""TCD-TIMIT: read sentences from a frontal and a 30° camera. Its phone labels serve as the words."""

import re
from collections import defaultdict
from pathlib import Path

from avsr.corpus.importers.common import VIDEO, Imported, find, nothing_found, report_left_out, split_seen, split_unseen
from avsr.corpus.manifest import Utterance
from avsr.corpus.words import spoken_words
from avsr.errors import AvsrError
from avsr.files import read_text
from avsr.formats.mlf import parse_mlf

TEST_SPEAKERS = re.findall(r"\w+", "08f 09f 15f 18m 25m 28m 33f 34m 36f 41m 44f 45f 49f 54m 55f 56m 58f")
"""The usual speaker-independent split."""
CAMERAS = {"straightcam": "frontal", "30degcam": "view30"}

_CLIP = r"(?:^|/)(\d\d[mf]|lipspkr\d)/(?:clips/)?(?:(straightcam|30degcam)/)+([^/.]+)"
_OUTSIDE_USUAL_SPLIT = re.compile(r"27m|35m|53m|lipspkr\d")


def import_tcd_timit(folder: Path, *, split: str = "unseen") -> Imported:
    """Join the clips with the labels of every `.mlf` file in the folder."""
    media: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for match in find(folder, rf"{_CLIP}(?:{VIDEO}|(\.wav))"):
        stream = "audio" if match[4] else CAMERAS[match[2].lower()]
        media[match[1].lower(), match[3].lower()][stream] = match.string  # straightcam's sound sorts last, and wins
    if not media:
        raise nothing_found(folder, "volunteers/01M/Clips/straightcam/sa1.mp4")
    phones = _labels(folder)
    report_left_out(["_".join(key) for key in media.keys() - phones.keys()], "no label file has them")
    rows = []
    for key in sorted(media.keys() & phones.keys()):
        files = media[key]
        if "frontal" in files:
            files.setdefault("audio", files["frontal"])
        rows.append(Utterance("_".join(key), key[0], "", phones[key], files))
    streams = {"audio": "audio", "frontal": "frontal", "view30": "auto"}
    if split == "seen":
        return Imported(split_seen(rows), streams)
    outside = {row.id for row in rows if _OUTSIDE_USUAL_SPLIT.fullmatch(row.speaker)}
    report_left_out(outside, "the usual split lacks the speaker; `--split seen` takes everyone")
    return Imported(split_unseen([row for row in rows if row.id not in outside], TEST_SPEAKERS), streams)


def _labels(folder: Path) -> dict[tuple[str, str], tuple[str, ...]]:
    """The phones of each (speaker, sentence). The label files name the clips by paths on their makers' disks."""
    phones = {}
    for file in find(folder, r"\.mlf"):
        for _, name, labels in parse_mlf(read_text(file.string), file.string):
            if match := re.search(_CLIP, name.lower()):
                phones[match[1], match[3]] = spoken_words(" ".join(labels))
    if not phones:
        raise AvsrError(f'"{folder}" has no labels; put volunteer_labelfiles.mlf or lipspeaker_labelfiles.mlf in it')
    return phones
