"""The active speech level of ITU-T P.56 (method B), and noise added at an exact signal-to-noise ratio."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from avsr.arrays import Array, Floats, Ints
from avsr.errors import AvsrError, ClipError
from avsr.features.mfcc import RATE
from avsr.jit import kernel

FULL_SCALE = 32768
TIME_CONSTANT = 0.03
HANGOVER = 0.2
MARGIN_DB = 15.9
THRESHOLDS = 2.0 ** np.arange(15)
"""2⁻¹⁵ to 2⁻¹ of full scale."""

BABBLE_VOICES = 8
"""Enough that the sum has no pauses, though each clip does."""
MAX_SNR_DB = 200
"""Far past anything audible, and well within what float32 can square."""


@dataclass(frozen=True)
class Noise:
    """The sum of some stretches drawn from 16 kHz clips; or, with no clips, white noise over 0 to 8 kHz."""

    clips: tuple[Floats, ...] = ()
    voices: int = 1

    def draw(self, speech: Array, random: np.random.Generator) -> Floats:
        """As many samples as the speech has, at no particular level."""
        if not self.clips:
            return random.standard_normal(len(speech), np.float32)
        others = (self.clips[index] for index in random.permutation(len(self.clips)))
        chosen = list(islice((clip for clip in others if not _is_scaled_copy(clip, speech)), self.voices))
        if not chosen:
            raise ClipError("the only noise on offer is the utterance itself; give other recordings")
        total = np.zeros(len(speech), np.float32)
        for clip in islice(cycle(chosen), self.voices):
            start = random.integers(len(clip))
            total += np.resize(np.concatenate([clip[start:][: len(total)], clip[:start][: len(total)]]), len(total))
        return total


WHITE = Noise()


def babble(pool: Iterable[Array], *, voices: int = BABBLE_VOICES) -> Noise:
    """Several utterances of the pool at once, equally loud. An utterance is never mixed with itself."""
    clips = tuple(np.asarray(clip * 10 ** (-active_level(clip) / 20), np.float32) for clip in pool)
    if not clips:
        raise AvsrError("babble needs other utterances with sound, and there are none")
    return Noise(clips, voices)


def recorded(recordings: Iterable[Array]) -> Noise:
    """A stretch of one of the user's recordings, repeated if it is shorter than the speech."""
    clips = tuple(np.asarray(recording, np.float32) for recording in recordings)
    if not clips or not all(clip.any() for clip in clips):
        raise AvsrError("a noise recording is silent or missing; give at least one, each with sound")
    return Noise(clips)


def add_noise(
    samples: Array | None, noise: Noise, snr_db: float | Sequence[float], *, seed: int | Sequence[int]
) -> Floats:
    """Mix noise into speech so that active speech level over mean noise power is `snr_db`.

    Several values are spread evenly from the first sample to the last, and the SNR moves linearly between them.
    The result is float32 on the int16 scale, unclipped. One seed gives the same noise at every SNR.
    """
    knots = np.atleast_1d(np.asarray(snr_db, float))
    if not len(knots) or not (np.abs(knots) <= MAX_SNR_DB).all():
        raise AvsrError(f"an SNR must be a number of decibels between -{MAX_SNR_DB} and {MAX_SNR_DB}, not {snr_db}")
    if samples is None:
        raise ClipError("there is no sound to add noise to; the utterance needs an audio stream")
    gains = (FULL_SCALE * 10 ** ((active_level(samples) - knots) / 20)).astype(np.float32)
    if len(knots) > 1:
        gains = np.exp(np.interp(np.linspace(0, len(knots) - 1, len(samples)), range(len(knots)), np.log(gains)))
    drawn = noise.draw(samples, np.random.default_rng(seed))
    power = float(np.mean(np.square(drawn)))
    if not power:
        raise ClipError("the stretch of noise drawn for this utterance is silent; cut the silence out of the noise")
    return np.asarray(samples + drawn * (gains / math.sqrt(power)), np.float32)


def active_level(samples: Array) -> float:
    """The level of 16 kHz speech while it is active, in dB relative to int16 full scale (dBov)."""
    signal = np.array(samples, np.float32)
    active, energy = _count_active(signal, THRESHOLDS, math.exp(-1 / (TIME_CONSTANT * RATE)), round(HANGOVER * RATE))
    levels = 10 * np.log10(energy / active[active > 0])
    margins = levels - 20 * np.log10(THRESHOLDS[: len(levels)])
    if not len(levels) or margins[0] < MARGIN_DB:
        raise ClipError("the sound is silent, or too faint to measure, so it has no SNR; check its audio track")
    # Where no threshold comes within the margin, as for a lone click, the highest that was reached stands.
    crossing = np.flatnonzero(margins <= MARGIN_DB)
    around = [crossing[0], max(crossing[0] - 1, 0)] if len(crossing) else [-1]
    return float(np.interp(MARGIN_DB, margins[around], levels[around])) - 20 * math.log10(FULL_SCALE)


def _is_scaled_copy(clip: Floats, speech: Array) -> bool:
    return len(clip) == len(speech) and np.array_equal(clip > 0, speech > 0)


@kernel
def _count_active(samples: Floats, thresholds: Floats, decay: float, hangover: int) -> tuple[Ints, float]:
    """For each threshold, the samples at which the envelope is above it or lately was; and the total energy."""
    active = np.zeros(len(thresholds), np.int64)
    active_until = np.zeros(len(thresholds), np.int64)
    smoothed = envelope = energy = 0.0
    above = 0
    for index, sample in enumerate(samples):
        energy += sample * sample
        smoothed = decay * smoothed + (1 - decay) * abs(sample)
        envelope = decay * envelope + (1 - decay) * smoothed
        # Only crossings need work: going up opens a stretch, and coming down closes it after the hangover.
        while above < len(thresholds) and envelope >= thresholds[above]:
            active[above] -= max(index, active_until[above])
            above += 1
        while above and envelope < thresholds[above - 1]:
            above -= 1
            active_until[above] = min(index + hangover, len(samples))
            active[above] += active_until[above]
    active[:above] += len(samples)
    return active, energy
