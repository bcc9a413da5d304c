"""Digit strings joined from the Free Spoken Digit Dataset's single words."""

import wave

import numpy as np

from avsr.corpus.manifest import Utterance, write_manifest

WORDS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
RATE = 8000
PAUSES = {"none": None, "silent": 0, "noisy": 15}
"""The standard deviation of what fills the pauses."""


def _samples(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)


def join_digits(fsdd, folder, takes, pauses):
    """Write a corpus in which each recording is said once. `takes` maps a split to the numbers of its takes."""
    random, rows = np.random.default_rng(0), []
    folder.mkdir(parents=True, exist_ok=True)
    speakers = sorted({path.stem.split("_")[1] for path in fsdd.glob("*.wav")})
    for split, speaker in ((split, speaker) for split in takes for speaker in speakers):
        said = random.permutation([(digit, take) for digit in range(10) for take in takes[split]])
        for string in np.array_split(said, len(said) // 5):
            parts = [_samples(fsdd / f"{digit}_{speaker}_{take}.wav") for digit, take in string]
            if PAUSES[pauses] is not None:
                gaps = [random.normal(0, PAUSES[pauses], random.integers(400, 2400)) for _ in range(len(parts) + 1)]
                parts = [gaps[0], *(part for pair in zip(parts, gaps[1:], strict=True) for part in pair)]
            path = folder / f"{len(rows)}.wav"
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 2, RATE, 0, "NONE", ""))
                file.writeframes(np.concatenate(parts).astype(np.int16).tobytes())
            words = tuple(WORDS[digit] for digit, _ in string)
            rows.append(Utterance(path.stem, speaker, split, words, {"audio": str(path)}))
    write_manifest(folder / "corpus.csv", rows, {"audio": "audio"})
    return folder / "corpus.csv"
