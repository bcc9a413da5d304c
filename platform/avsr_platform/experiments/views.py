"""Which of a corpus's streams the letters A, F, R and L stand for."""

from collections.abc import Mapping
from dataclasses import dataclass

from avsr.errors import AvsrError
from avsr.recording import Source
from avsr.training.settings import is_sound

MEANINGS = {"A": "audio", "F": "frontal", "R": "right", "L": "left"}


@dataclass(frozen=True)
class Views:
    kinds: Mapping[str, str]
    """Each stream's kind: those with letters first, and the mirrored one included."""
    letters: Mapping[str, str]
    mirrors: Mapping[str, str]
    """The stream that is no camera, and the one that it mirrors."""

    @property
    def names(self) -> dict[str, str]:
        """What may be typed in a composition, and its stream."""
        return {**self.letters, **{stream: stream for stream in self.kinds}}

    def is_sound(self, stream: str) -> bool:
        return is_sound(stream, {stream: Source(self.kinds[stream])})


def name_views(streams: Mapping[str, str], chosen: Mapping[str, str]) -> Views:
    """A letter goes to the stream chosen for it, or of its name, or of its kind; F and R then take any other camera."""
    letters = {}
    for letter, stream in chosen.items():
        if letter.upper() not in MEANINGS or str(stream).lower() not in streams:
            allowed = f"the letters are {', '.join(MEANINGS)} and the streams {', '.join(streams)}"
            raise AvsrError(f"views.{letter} = {stream!r} is not allowed; {allowed}")
        letters[letter.upper()] = stream.lower()

    def give(letter: str, candidates: list[str]) -> None:
        free = [stream for stream in candidates if stream in streams and stream not in letters.values()]
        if free and letter not in letters:
            letters[letter] = free[0]

    for letter, meaning in MEANINGS.items():
        give(letter, [meaning, *(stream for stream, kind in streams.items() if kind == meaning)])
    for letter in "FR":
        give(letter, [stream for stream, kind in streams.items() if "audio" not in (stream, kind)])
    if "R" not in letters and {"F", "L"} <= letters.keys():
        letters["R"] = letters.pop("L")
    kinds, mirrors = dict(streams), {}
    if "L" not in letters and "R" in letters and (kind := streams[letters["R"]]) != "features":
        mirrored = letters["L"] = f"{letters['R']}-mirrored"
        kinds[mirrored], mirrors[mirrored] = {"right": "left", "left": "right"}.get(kind, kind), letters["R"]
    letters = {letter: letters[letter] for letter in MEANINGS if letter in letters}
    return Views({stream: kinds[stream] for stream in [*letters.values(), *kinds]}, letters, mirrors)
