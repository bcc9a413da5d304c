"""Spoil recordings on purpose: to a test's condition, or at random for training."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from avsr.channels import Take
from avsr.errors import ClipError
from avsr.features.dct import dct_features
from avsr.features.noise import Noise, add_noise
from avsr.features.warps import random_warps
from avsr.front_end import sound_recording
from avsr.recording import Recording, Source
from avsr.tracking.quality import confidence_of
from avsr.training.settings import Degradation, is_sound

SWINGS = np.array([1, -1, 1, -1, 1])
"""A changing SNR goes through its range four times in an utterance."""
COVER = np.s_[6:26, 2:30]
"""The part of a ROI that a simulated hand hides."""
CLEAN_SHARE = 0.2
RANDOM_SNR_DB = (-12, 30)
RANDOM_SWING_DB = 20


def degrade(degradation: Degradation, noise: Noise, sources: Mapping[str, Source], takes: list[Take]) -> list[Take]:
    """An utterance gets the same stretch of noise at every SNR, and loses the same moments, in every run."""

    def spoil(seed: int, stream: str, recording: Recording) -> Recording:
        random = np.random.default_rng(seed)
        if not is_sound(stream, sources):
            recording = _cover(recording, degradation.cover, random) if degradation.cover else recording
            return replace(recording, times=recording.times + degradation.delay_ms / 1000)
        if recording.samples is None or (degradation.snr_db is None and not degradation.mute):
            return recording
        samples = recording.samples.astype(np.float32)
        if degradation.snr_db is not None:
            swing = degradation.snr_swing * random.choice([-1, 1]) * SWINGS
            samples = add_noise(samples, noise, (degradation.snr_db + swing).tolist(), seed=seed)
        samples[_stretch(len(samples), degradation.mute, random)] = 0
        return sound_recording(samples)

    return _each_recording(spoil, takes)


def vary(
    noises: Sequence[Noise], warp: bool, sources: Mapping[str, Source], copy: int, takes: list[Take]
) -> list[Take]:
    """Another version of each utterance for each `copy`: in one of the noises, if any, and with its pictures moved."""

    def spoil(seed: int, stream: str, recording: Recording) -> Recording:
        random = np.random.default_rng([seed, copy])
        if warp and sources[stream].kind not in ("audio", "features"):
            return replace(recording, features=recording.features @ random.choice(random_warps()))
        if not noises or recording.samples is None or random.random() < CLEAN_SHARE:
            return recording
        snr = random.uniform(*RANDOM_SNR_DB) + random.uniform(-RANDOM_SWING_DB, RANDOM_SWING_DB) * SWINGS * (copy % 2)
        noise = noises[int(random.integers(len(noises)))]
        return sound_recording(add_noise(recording.samples, noise, snr.tolist(), seed=[seed, copy]))

    return _each_recording(spoil, takes)


def _each_recording(spoil: Callable[[int, str, Recording], Recording], takes: list[Take]) -> list[Take]:
    spoilt = []
    for take in takes:
        seed = zlib.crc32(take.id.encode())
        try:
            recordings = {stream: spoil(seed, stream, recording) for stream, recording in take.recordings.items()}
        except ClipError as error:
            raise ClipError(f'"{take.id}": {error}') from None
        spoilt.append(replace(take, recordings=recordings))
    return spoilt


def _cover(recording: Recording, share: float, random: np.random.Generator) -> Recording:
    """Paint a skin-coloured patch over the lips. It is left to the tracker's own test to notice."""
    if recording.rois is None:
        return recording
    rois, frames = recording.rois.copy(), len(recording.times)
    hidden = rois[_stretch(frames, share, random)]
    shading = np.linspace(0.9, 1.1, hidden[:, *COVER].shape[2])
    hidden[:, *COVER] = np.clip(np.median(rois) * shading + random.normal(0, 3, hidden[:, *COVER].shape), 0, 255)
    period = float(np.ptp(recording.times)) / frames
    confidence = np.minimum(recording.confidence, confidence_of(rois, np.ones(frames), np.full(frames, np.inf), period))
    return replace(recording, rois=rois, confidence=confidence, features=dct_features(rois, confidence, recording.yaw))


def _stretch(length: int, share: float, random: np.random.Generator) -> slice:
    """That share of an utterance, centred in its middle third, where the speech is."""
    start = np.clip(random.uniform(1 / 3, 2 / 3) - share / 2, 0, 1 - share)
    return slice(round(start * length), round(start * length) + round(share * length))
