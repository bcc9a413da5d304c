"""A talker, and everything that the talker does during one utterance. All cameras film the same performance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Array, Floats
from avsr.corpus.synthetic.articulation import Habits, articulate, choose_habits
from avsr.corpus.synthetic.head import build_hand, build_head, choose_looks
from avsr.corpus.synthetic.mesh import Mesh
from avsr.corpus.synthetic.speech import plan_speech, wander
from avsr.corpus.synthetic.voice import Voice, choose_voice, speak

FRAME_RATE = 30
SWAY = np.array([2.5, 1.5, 2.5, 1.2, 1.2])  # millimetres along x, y and z; degrees of roll and nod
TURNED_SHARE, TURN_SECONDS = 0.3, 0.25
COVERED_SHARE, HAND_SECONDS = 1 / 3, 0.2


@dataclass(frozen=True)
class Talker:
    rigid: Mesh
    moving: Mesh
    hand: Mesh
    stretch: Floats
    habits: Habits
    voice: Voice


@dataclass(frozen=True)
class Performance:
    talker: Talker
    samples: Array
    controls: Floats
    """(frames, controls) of the mouth."""
    sway: Floats
    """(frames, 5), as `SWAY`."""
    posture: Floats
    """Degrees of yaw and pitch."""
    lamp: Floats
    """Degrees by which the lamps stand off their places, sideways and up."""
    exposure: float
    turn: Floats
    """(frames,) from 0, facing the `turning` camera, to 1, in profile."""
    hand: Floats
    """(frames,) from 0, out of the `covered` camera's sight, to 1, over the mouth."""


def choose_talker(random: np.random.Generator) -> Talker:
    looks = choose_looks(random)
    rigid, moving = build_head(looks).split()
    return Talker(rigid, moving, build_hand(looks), looks.stretch, choose_habits(random), choose_voice(random))


def perform(talker: Talker, words: Sequence[str], random: np.random.Generator) -> Performance:
    timeline = plan_speech(words, talker.habits.pace, random)
    times = np.arange(0, timeline.seconds, 1 / FRAME_RATE)
    return Performance(
        talker=talker,
        samples=speak(timeline, talker.voice, random),
        controls=articulate(timeline, times, talker.habits, random),
        sway=SWAY * wander(times, 0.8, len(SWAY), random),
        posture=random.uniform(-3, 3, 2),
        lamp=random.uniform(-8, 8, 2),
        exposure=random.uniform(0.92, 1.08),
        turn=_episode(times, TURNED_SHARE, TURN_SECONDS, random),
        hand=_episode(times, COVERED_SHARE, HAND_SECONDS, random),
    )


def _episode(times: Floats, share: float, ramp: float, random: np.random.Generator) -> Floats:
    """A smooth pulse that is above one half for `share` of the time, and takes `ramp` seconds to rise and to fall."""
    half = share * times[-1] / 2
    middle = random.uniform(half, times[-1] - half)
    return np.asarray(0.5 + 0.5 * np.sin(np.pi * np.clip((half - np.abs(times - middle)) / ramp, -0.5, 0.5)))
