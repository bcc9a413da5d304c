"""What a network is trained on."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np

from avsr.arrays import Ints
from avsr.channels import Framing, Take
from avsr.corpus.lexicon import Lexicon
from avsr.corpus.splits import draw
from avsr.hmm.model import SILENCE_STATES
from avsr.hmm.viterbi import UNALIGNED
from avsr.neural.training import Example

MOST_FRAMES = 2_000_000
"""Of all copies together. One worker holds them: 320 MB at 40 values a frame. A larger corpus is sampled."""
MOST_COPIES = 10
PARTS_PER_PHONE = 4


def make_examples(
    framing: Framing,
    vary: Callable[[int, list[Take]], list[Take]],
    copies: int,
    share: float,
    silence: int,
    takes: list[Take],
) -> list[Example]:
    """`copies` versions of a seeded `share` of the utterances. States from `silence` up are not speech."""
    takes = [take for take in takes if draw(f"example:{take.id}") < share]
    return list(chain.from_iterable(_examples(framing, silence, vary(copy, takes)) for copy in range(copies) if takes))


def _examples(framing: Framing, silence: int, takes: list[Take]) -> list[Example]:
    batch = framing.batch(takes)
    labels = np.where(batch.presence[:, 0] > 0, framing.labels(takes), UNALIGNED).astype(np.int32)
    examples = []
    for frames, own in zip(batch.utterances(), np.split(labels, batch.bounds[1:-1]), strict=True):
        if len(speech := np.flatnonzero((own != UNALIGNED) & (own < silence))):
            examples.append(Example(frames, own, (speech[0], speech[-1])))
    return examples


def phone_classes(states: Mapping[str, int], lexicon: Lexicon) -> Ints:
    """A class for each state of the words and of `sil`, shared by the states in the same part of the same phoneme."""
    parts: list[tuple[Sequence[str], int]] = []
    for word, count in states.items():
        phones = lexicon.get(word) or [f"{word} {index}" for index in range(count)]
        places = (divmod(index * len(phones) * PARTS_PER_PHONE // count, PARTS_PER_PHONE) for index in range(count))
        parts += [(phones[phone], part) for phone, part in places]
    parts += [("", part) for part in range(SILENCE_STATES)]
    numbers = {part: number for number, part in enumerate(dict.fromkeys(parts))}
    return np.array([numbers[part] for part in parts])
