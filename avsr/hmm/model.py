"""A set of word HMMs: their states and transitions, and a mixture per state and stream."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.hmm.mixtures import Mixtures

SILENCE = "sil"
PAUSE = "sp"
EXIT = -1
"""The target of an arc that leaves its unit."""
SILENCE_TRANSITIONS = np.array([[0.8, 0.15, 0.05, 0], [0, 0.9, 0.1, 0], [0.05, 0, 0.8, 0.15]])
"""Three states, with skips between the first and the last, as in HTK."""
SILENCE_STATES = len(SILENCE_TRANSITIONS)
"""They have the last densities."""
FIRST_SELF_LOOP = 0.6


@dataclass(frozen=True)
class Unit:
    """One word or pause. It is entered at its first state."""

    densities: Ints
    """(states, streams) the density of each state in each stream. States that name the same one are tied."""
    transitions: Floats
    """(states, states + 1) probabilities; the last column leaves the unit."""


@dataclass(frozen=True)
class Topology:
    """All units' states and arcs, laid end to end."""

    names: tuple[str, ...]
    first_state: Ints
    """(units + 1,)"""
    densities: Ints
    """(states, streams)"""
    sources: Ints
    """(arcs,) states, rising."""
    targets: Ints
    """(arcs,) states, or EXIT."""
    probabilities: Floats
    """(arcs,)"""

    @classmethod
    def of(cls, units: Mapping[str, Unit]) -> "Topology":
        first_state = np.cumsum([0, *(len(unit.densities) for unit in units.values())])
        arcs = []
        for first, unit in zip(first_state, units.values(), strict=False):
            rows, columns = np.nonzero(unit.transitions)
            targets = np.where(columns == len(unit.densities), EXIT, first + columns)
            arcs.append((first + rows, targets, unit.transitions[rows, columns]))
        densities = np.concatenate([unit.densities for unit in units.values()])
        return cls(tuple(units), first_state, densities, *map(np.concatenate, zip(*arcs, strict=True)))

    def units(self) -> dict[str, Unit]:
        units = {}
        first_arc = np.searchsorted(self.sources, self.first_state)
        for index, name in enumerate(self.names):
            first, end = self.first_state[index : index + 2]
            arcs = slice(first_arc[index], first_arc[index + 1])
            columns = np.where(self.targets[arcs] == EXIT, end, self.targets[arcs]) - first
            transitions = np.zeros((end - first, end - first + 1))
            transitions[self.sources[arcs] - first, columns] = self.probabilities[arcs]
            units[name] = Unit(self.densities[first:end], transitions)
        return units


@dataclass(frozen=True)
class Hmm:
    topology: Topology
    streams: tuple[Mixtures, ...]

    def split(self, features: Floats) -> list[Floats]:
        """Each stream's columns of (frames, dims) features."""
        return np.split(features, np.cumsum([mixtures.dims for mixtures in self.streams[:-1]], dtype=int), axis=1)

    def stream(self, index: int) -> "Hmm":
        """The single-stream model inside this one."""
        return Hmm(replace(self.topology, densities=self.topology.densities[:, [index]]), (self.streams[index],))


def chain(densities: Ints) -> Unit:
    """A left-to-right unit with one state for each of `densities`."""
    states = len(densities)
    stay, go = np.eye(states, states + 1), np.eye(states, states + 1, 1)
    return Unit(densities[:, None], FIRST_SELF_LOOP * stay + (1 - FIRST_SELF_LOOP) * go)


def word_topology(words: Mapping[str, Ints]) -> Topology:
    """Left-to-right words over the given densities, with `sil`, and `sp` tied to its centre, on three further ones."""
    silence = max(int(densities.max()) for densities in words.values()) + 1 + np.arange(SILENCE_STATES)
    units = {word: chain(densities) for word, densities in words.items()}
    return Topology.of(units | {SILENCE: Unit(silence[:, None], SILENCE_TRANSITIONS), PAUSE: chain(silence[1:2])})


def whole_words(states: Mapping[str, int]) -> Topology:
    """Words that share no state."""
    ends = np.cumsum(list(states.values()))
    return word_topology({word: np.arange(end - n, end) for (word, n), end in zip(states.items(), ends, strict=True)})
