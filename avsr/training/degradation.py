"""Spoil recordings on purpose: noise in the sound, and a delay in the picture."""

import zlib
from collections.abc import Mapping
from dataclasses import replace

from avsr.channels import Take
from avsr.errors import ClipError
from avsr.features.mfcc import audio_features
from avsr.features.noise import Noise, add_noise
from avsr.recording import Recording, Source
from avsr.training.settings import Degradation, is_sound


def degrade(degradation: Degradation, noise: Noise, sources: Mapping[str, Source], takes: list[Take]) -> list[Take]:
    """An utterance gets the same stretch of noise at every SNR, in every run."""

    def spoil(take: Take, stream: str, recording: Recording) -> Recording:
        if not is_sound(stream, sources):
            return replace(recording, times=recording.times + degradation.delay_ms / 1000)
        if degradation.snr_db is None:
            return recording
        try:
            samples = add_noise(recording.samples, noise, degradation.snr_db, seed=zlib.crc32(take.id.encode()))
        except ClipError as error:
            raise ClipError(f'"{take.id}": {error}') from None
        return replace(recording, features=audio_features(samples)[1], samples=None)

    return [
        replace(take, recordings={stream: spoil(take, stream, one) for stream, one in take.recordings.items()})
        for take in takes
    ]
