"""A corpus of short noises: the cheapest media that the real front end accepts."""

import wave

import numpy as np

from avsr.corpus.manifest import Corpus, Utterance


def write_noise(path, seed):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(seed).integers(-3000, 3000, 4000, dtype=np.int16).tobytes())


def noises(folder, count):
    """The clips 0.wav, 1.wav, ... as a corpus. Files that exist are left as they are."""
    folder.mkdir(exist_ok=True)
    for number in range(count):
        if not (folder / f"{number}.wav").exists():
            write_noise(folder / f"{number}.wav", number)
    return corpus_at(folder, count)


def corpus_at(folder, count):
    utterances = [Utterance(str(n), "s", "train", ("one",), {"audio": f"{folder}/{n}.wav"}) for n in range(count)]
    return Corpus(f"{folder}/corpus.csv", tuple(utterances), {"audio": "audio"})
