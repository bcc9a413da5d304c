"""How the mouth moves: viseme targets blended by dominance (Cohen and Massaro, 1993)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats
from avsr.corpus.synthetic.speech import Timeline, wander

CONTROLS = ("jaw", "parting", "rounding", "spreading", "tuck", "tongue")

# Per control: the target, and how firmly it is held against the neighbours. Sounds that look alike share a viseme.
VISEMES = {
    "rest": ((0.05, 0.10, 0.10, 0.10, 0.0, 0.0), (0.6, 0.6, 0.3, 0.3, 1.0, 1.0)),
    "spread": ((0.28, 0.65, 0.00, 0.70, 0.0, 0.1), (1.0, 1.0, 0.8, 1.0, 1.0, 1.0)),
    "mid": ((0.52, 0.65, 0.05, 0.40, 0.0, 0.1), (1.0, 1.0, 0.6, 0.7, 1.0, 1.0)),
    "open": ((0.85, 0.70, 0.05, 0.30, 0.0, 0.0), (1.2, 1.0, 0.6, 0.7, 1.0, 1.0)),
    "oval": ((0.52, 0.45, 0.65, 0.00, 0.0, 0.0), (1.0, 1.0, 1.2, 1.0, 1.0, 1.0)),
    "pursed": ((0.18, 0.20, 0.95, 0.00, 0.0, 0.0), (1.2, 1.5, 1.8, 1.5, 1.0, 1.0)),
    "flared": ((0.22, 0.50, 0.55, 0.05, 0.0, 0.1), (0.8, 0.8, 0.8, 0.8, 1.0, 1.0)),
    "teeth": ((0.12, 0.60, 0.10, 0.40, 0.0, 0.3), (1.5, 0.6, 0.15, 0.2, 1.0, 1.0)),
    "tongue": ((0.28, 0.60, 0.10, 0.30, 0.0, 1.0), (1.5, 0.8, 0.2, 0.2, 1.0, 3.0)),
    "tucked": ((0.10, 0.10, 0.05, 0.30, 1.0, 0.0), (2.5, 3.0, 0.5, 0.3, 4.0, 1.0)),
    "hidden": ((0.30, 0.55, 0.10, 0.35, 0.0, 0.0), (0.3, 0.2, 0.1, 0.1, 1.0, 0.5)),
}

# Seconds in which a sound's hold on each control falls by e outside the sound. Lips round early and relax late.
REACH = np.array([0.04, 0.04, 0.065, 0.06, 0.025, 0.025])
ACCENT = 0.08  # how far a talker's own targets lie from the common ones
SLOPPINESS = 0.16  # how far one sound misses its target
FIDGET = 0.05  # slow movement that has nothing to do with the words


@dataclass(frozen=True)
class Habits:
    """One talker's way of moving."""

    pace: float
    targets: Mapping[str, Floats]


def choose_habits(random: np.random.Generator) -> Habits:
    gains = random.uniform(0.75, 1.1, len(CONTROLS))
    targets = {name: gains * random.normal(target, ACCENT) for name, (target, _) in VISEMES.items()}
    return Habits(random.uniform(0.92, 1.12), targets)


def articulate(timeline: Timeline, times: Floats, habits: Habits, random: np.random.Generator) -> Floats:
    """(times, controls), each from 0 to 1."""
    targets = np.array([habits.targets[sound.viseme] for sound in timeline.sounds])
    targets = random.lognormal(0, 0.12) * random.normal(targets, SLOPPINESS)
    firmness = np.array([VISEMES[sound.viseme][1] for sound in timeline.sounds])
    centres, lengths = (timeline.edges[1:] + timeline.edges[:-1]) / 2, np.diff(timeline.edges)
    distance = np.maximum(np.abs(times[:, None] - centres) - lengths / 4, 0)
    dominance = firmness * np.exp(-distance[..., None] / REACH)
    blend = (dominance * targets).sum(axis=1) / dominance.sum(axis=1)
    return np.asarray(np.clip(blend + FIDGET * wander(times, 2.0, len(CONTROLS), random), 0, 1))
