"""A small formant synthesiser after Klatt (1980): pulses through resonators in cascade, and hiss beside them."""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Array, Floats
from avsr.corpus.synthetic.speech import Timeline, wander
from avsr.jit import kernel
from avsr.media import SAMPLE_RATE

BANDWIDTHS = (80.0, 100.0, 150.0, 250.0)
FOURTH_FORMANT = 3500
HISS_BANDWIDTH = 1200.0
LEVEL = 2000  # RMS on the int16 scale, which leaves room for the peaks
ROOM_NOISE = 0.004  # 48 dB under the speech


@dataclass(frozen=True)
class Voice:
    pitch: float
    formant_scale: float


def choose_voice(random: np.random.Generator) -> Voice:
    height = random.random()
    return Voice(95 + 100 * height, 0.96 + 0.16 * height + random.uniform(-0.02, 0.02))


def speak(timeline: Timeline, voice: Voice, random: np.random.Generator) -> Array:
    """(samples,) int16."""
    sounds = timeline.sounds
    times = np.arange(round(timeline.seconds * SAMPLE_RATE)) / SAMPLE_RATE

    def track(targets: Floats | list[float], glide: float) -> Floats:
        """Hold each sound's target, but for a share `glide` of its length at either end."""
        margins = glide * np.diff(timeline.edges)
        knots = np.column_stack([timeline.edges[:-1] + margins, timeline.edges[1:] - margins])
        return np.asarray(np.interp(times, knots.ravel(), np.repeat(targets, 2)))

    tune = 0.05 * wander(timeline.edges[1:], 1.5, 1, random)[:, 0]
    pitch = voice.pitch * (1.1 - 0.2 * times / timeline.seconds + track(tune, 0.45))
    pulses = np.diff(np.floor(np.cumsum(pitch / SAMPLE_RATE)), prepend=0)
    voiced: Floats = (pulses + random.normal(0, 0.004, len(times))) * track([sound.voicing for sound in sounds], 0.1)
    formants = np.array([(*sound.formants, FOURTH_FORMANT) for sound in sounds]) * voice.formant_scale
    for targets, bandwidth in zip((formants * random.lognormal(0, 0.03, formants.shape)).T, BANDWIDTHS, strict=True):
        voiced = _resonate(voiced, track(targets, 0.3), bandwidth)
    voiced = np.diff(_resonate(voiced, np.zeros(len(times)), 400.0), prepend=0)  # the glottis's slope, and the lips'

    centres = track([sound.hiss_hertz for sound in sounds], 0.05)
    gain = 1 / np.sin(np.pi * centres / SAMPLE_RATE) ** 2  # a resonator's peak grows with its frequency
    hiss = gain * _resonate(random.normal(size=len(times)), centres, HISS_BANDWIDTH)
    sound = voiced / (voiced.std() or 1) + hiss / hiss.std() * track([sound.hiss for sound in sounds], 0.1)
    sound += random.normal(0, ROOM_NOISE, len(times))
    return np.asarray(np.clip(sound * LEVEL * random.lognormal(0, 0.15), -32767, 32767).astype(np.int16))


@kernel
def _resonate(signal: Floats, hertz: Floats, bandwidth: float) -> Floats:
    """A two-pole filter with unit gain at 0 Hz, whose frequency changes from sample to sample."""
    radius = np.exp(-np.pi * bandwidth / SAMPLE_RATE)
    output = np.empty_like(signal)
    last = before = 0.0
    for i in range(len(signal)):
        b, c = 2 * radius * np.cos(2 * np.pi * hertz[i] / SAMPLE_RATE), -radius * radius
        last, before = (1 - b - c) * signal[i] + b * last + c * before, last
        output[i] = last
    return output
