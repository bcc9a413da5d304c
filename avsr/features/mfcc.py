"""Mel-frequency cepstra as HTK computes them, and the 40 audio values of the coupled-HMM paper."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from avsr.arrays import Array, Floats
from avsr.errors import ClipError

RATE = 16_000
WINDOW = 400
SHIFT = 160
FFT_SIZE = 512
CHANNELS = 23
CEPSTRA = 12
LIFTER = 22
PRE_EMPHASIS = 0.97

QUIET_PERCENTILE = 2
"""Each channel is floored at this percentile of its sounding frames, so digital silence looks like a pause."""
CHANNEL_RANGE = 1e-8
"""Nor may a channel be more than 80 dB below the loudest: a band that was filtered out holds only rounding noise."""
ENERGY_RANGE = 1e-5
"""HTK's SILFLOOR: energy is floored 50 dB below its peak."""

_BLOCK = 512
"""Frames per transform: small enough for the processor's cache, whatever the length of the recording."""


def _mel_filters() -> Floats:
    """(bins, channels) triangles, evenly spaced in mel from 0 Hz to half the sampling rate."""
    mel = 1127 * np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / RATE) / 700)
    position = mel / mel[-1] * (CHANNELS + 1)
    return np.asarray(np.maximum(0, 1 - np.abs(position[:, None] - np.arange(1, CHANNELS + 1))), np.float32)


def _liftered_cosines() -> Floats:
    """(channels, 13) in HTK's order: c1 to c12, then c0."""
    order = np.roll(np.arange(CEPSTRA + 1), -1)
    cosines = np.sqrt(2 / CHANNELS) * np.cos(np.pi / CHANNELS * np.outer(np.arange(CHANNELS) + 0.5, order))
    return np.asarray(cosines * (1 + LIFTER / 2 * np.sin(np.pi * order / LIFTER)), np.float32)


_FILTERS = _mel_filters()
_COSINES = _liftered_cosines()
_HAMMING = np.hamming(WINDOW).astype(np.float32)


def filter_bank(samples: Array, *, pre_emphasis: float = PRE_EMPHASIS) -> tuple[Floats, Floats]:
    """The (frames, 23) mel powers and (frames,) raw energies of 16 kHz samples: 25 ms windows every 10 ms."""
    if len(samples) < WINDOW:
        raise ClipError(f"the sound lasts {1000 * len(samples) / RATE:.0f} ms, less than one 25 ms window")
    signal = np.asarray(samples, np.float32)
    emphasised = signal.copy()
    emphasised[1:] -= pre_emphasis * signal[:-1]
    raw, frames = (sliding_window_view(wave, WINDOW)[::SHIFT] for wave in (signal, emphasised))
    powers = np.empty((len(frames), CHANNELS), np.float32)
    for start in range(0, len(frames), _BLOCK):
        block = slice(start, start + _BLOCK)
        windowed = frames[block] * _HAMMING
        windowed[:, 0] = raw[block, 0] * (1 - pre_emphasis) * _HAMMING[0]  # HTK emphasises each frame on its own
        spectrum = rfft(windowed, FFT_SIZE)
        powers[block] = (spectrum.real**2 + spectrum.imag**2) @ _FILTERS
    return powers, np.einsum("ij,ij->i", raw, raw)


def cepstra(powers: Floats) -> Floats:
    """(frames, 13) liftered cepstra of positive mel powers: c1 to c12, then c0."""
    return np.asarray(np.log(powers) @ _COSINES)


def with_derivatives(features: Floats) -> Floats:
    """Append HTK's first and second derivatives: regression over two frames each side, with the ends repeated."""
    columns = [features]
    for _ in range(2):
        padded = columns[-1][np.clip(np.arange(-2, len(features) + 2), 0, len(features) - 1)]
        columns.append((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
    return np.hstack(columns)


def audio_features(samples: Array) -> tuple[Floats, Floats]:
    """The times of the window centres, and (frames, 40) float32: 13 cepstra, their derivatives, and log energy.

    The cepstral mean is removed and energy is relative to its peak, so gain and channel do not matter.
    Frames of digital silence count in neither; a recording of nothing else gives zeros.
    """
    powers, energy = filter_bank(samples)
    times = (np.arange(len(powers)) * SHIFT + WINDOW / 2) / RATE
    sounding = energy > 0
    if not sounding.any():
        return times, np.zeros((len(times), 3 * (CEPSTRA + 1) + 1), np.float32)
    rank = np.count_nonzero(sounding) * QUIET_PERCENTILE // 100
    quiet = np.partition(powers[sounding], rank, axis=0)[rank]
    static = cepstra(np.maximum(powers, np.maximum(quiet, powers.max() * CHANNEL_RANGE)))
    static -= static[sounding].mean(axis=0)
    log_energy = np.log(np.maximum(energy / energy.max(), max(ENERGY_RANGE, energy[sounding].min() / energy.max())))
    return times, np.column_stack([with_derivatives(static), log_energy])
