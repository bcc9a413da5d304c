"""The timeline of an utterance, which the mouth and the voice both follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats

SHORTEST_WORD = 0.35  # seconds: nine states at 30 frames a second, and a frame to spare
PAUSE_CHANCE = 0.2


class Sound(NamedTuple):
    """A stretch of speech with one target for the mouth and one for the voice."""

    viseme: str
    seconds: float
    formants: tuple[int, int, int]
    voicing: float = 1.0
    hiss: float = 0.0
    hiss_hertz: int = 4000


# Named as in ARPAbet. A stop is a closure (lower case) and a burst; a diphthong is two vowels.
SOUNDS = {
    "pause": Sound("rest", 0.12, (500, 1500, 2500), 0),
    "IY": Sound("spread", 0.17, (280, 2250, 2950)),
    "IH": Sound("spread", 0.10, (400, 1950, 2570)),
    "EY": Sound("mid", 0.16, (480, 2000, 2600)),
    "EH": Sound("mid", 0.11, (560, 1750, 2480)),
    "AH": Sound("mid", 0.14, (630, 1200, 2450)),
    "AX": Sound("mid", 0.06, (480, 1400, 2450), 0.7),
    "AA": Sound("open", 0.17, (730, 1150, 2450)),
    "AO": Sound("oval", 0.18, (550, 860, 2400)),
    "UW": Sound("pursed", 0.25, (310, 950, 2250)),
    "Y": Sound("spread", 0.08, (350, 2100, 2700), 0.8),
    "W": Sound("pursed", 0.12, (320, 680, 2250), 0.6),
    "R": Sound("flared", 0.09, (380, 1120, 1500), 0.7),
    "N": Sound("teeth", 0.10, (250, 1500, 2650), 0.35),
    "F": Sound("tucked", 0.11, (340, 1100, 2100), 0, 0.10, 2800),
    "V": Sound("tucked", 0.07, (260, 1100, 2100), 0.3, 0.06, 2800),
    "TH": Sound("tongue", 0.12, (320, 1400, 2550), 0, 0.09, 6500),
    "S": Sound("teeth", 0.12, (320, 1450, 2600), 0, 0.35, 5400),
    "Z": Sound("teeth", 0.09, (250, 1450, 2600), 0.3, 0.2, 5400),
    "t": Sound("teeth", 0.06, (350, 1700, 2650), 0),
    "T": Sound("teeth", 0.06, (350, 1700, 2650), 0, 0.35, 3900),
    "k": Sound("hidden", 0.06, (320, 2000, 2500), 0),
    "K": Sound("hidden", 0.03, (320, 2000, 2500), 0, 0.3, 2100),
}

DIGITS = {
    "oh": "AX AO W",
    "zero": "Z IH R AO W",
    "one": "W AH N",
    "two": "t T UW",
    "three": "TH R IY",
    "four": "F AO R",
    "five": "F AA Y V",
    "six": "S IH k K S",
    "seven": "S EH V AX N",
    "eight": "EY Y t T",
    "nine": "N AA Y N",
}


@dataclass(frozen=True)
class Timeline:
    """Sound i lasts from edges[i] to edges[i + 1] seconds."""

    sounds: tuple[Sound, ...]
    edges: Floats

    @property
    def seconds(self) -> float:
        return float(self.edges[-1])


def plan_speech(words: Sequence[str], pace: float, random: np.random.Generator) -> Timeline:
    """Time the words, with silence at both ends and now and then between. A `pace` above one is fast."""
    pause = SOUNDS["pause"]
    sounds, lengths = [pause], [random.uniform(0.2, 0.35)]
    pace *= random.lognormal(0, 0.06)
    for position, word in enumerate(words):
        if position and random.random() < PAUSE_CHANCE:
            sounds.append(pause)
            lengths.append(pause.seconds * random.uniform(0.5, 1.5))
        parts = [SOUNDS[name] for name in DIGITS[word].split()]
        seconds = np.array([part.seconds for part in parts]) * random.lognormal(0, 0.15, len(parts)) / pace
        sounds.extend(parts)
        lengths.extend(seconds * max(1, SHORTEST_WORD / seconds.sum()))
    return Timeline((*sounds, pause), np.cumsum([0, *lengths, random.uniform(0.2, 0.35)]))


def wander(times: Floats, hertz: float, count: int, random: np.random.Generator) -> Floats:
    """(times, count) smooth random curves of unit variance, no faster than `hertz`."""
    waves = 4
    rates, phases = random.uniform(0.2, 1, (waves, count)) * hertz, random.random((waves, count))
    return np.asarray(np.sin(2 * np.pi * (times[:, None, None] * rates + phases)).sum(axis=1) * np.sqrt(2 / waves))
