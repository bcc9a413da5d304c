"""From one file to the features of one stream."""

from dataclasses import replace

import numpy as np

from avsr.arrays import Array
from avsr.errors import ClipError
from avsr.features.dct import dct_features
from avsr.features.mfcc import SHIFT, audio_features
from avsr.formats.features import read_features
from avsr.media import open_media
from avsr.recording import Recording, Source
from avsr.tracking.tracker import track_mouth

VERSION = 7
"""Part of every cache key. Raise it when the same file would give other features."""
CUT_CONFIDENCE = 1e-3
"""Digital silence is a pause or a cut. With this confidence it counts only where no other stream is present."""


def extract(path: str, source: Source) -> Recording:
    """Read one stream of one utterance, or raise `ClipError`. It may be called from several threads at once."""
    if source.kind == "audio":
        return _hear(str(path))
    if source.kind == "features":
        times, features = read_features(str(path))
        return Recording(times, features, np.ones(len(times), np.float32))
    return _watch(str(path), source)


def sound_recording(samples: Array) -> Recording:
    """The features of 16 kHz samples on the int16 scale."""
    times, features = audio_features(samples)
    sounding = samples[: len(times) * SHIFT].reshape(len(times), SHIFT).any(axis=1)
    return Recording(times, features, np.where(sounding, 1, CUT_CONFIDENCE).astype(np.float32))


def _hear(path: str) -> Recording:
    with open_media(path) as media:
        samples = media.samples()
    if not samples.any():
        raise ClipError(f'"{path}" is silent: every sample is zero')
    try:
        return replace(sound_recording(samples), samples=samples, origin=media.origin)
    except ClipError as error:
        raise ClipError(f'"{path}": {error}') from None


def _watch(path: str, source: Source) -> Recording:
    track = track_mouth(path, view=source.kind, detector=source.detector, contours=source.contours)
    if not track.confidence.any():
        raise ClipError(f'the mouth is covered or outside the picture in every frame of "{path}"')
    return Recording(
        track.times,
        dct_features(track.rois, track.confidence, track.yaw),
        track.confidence,
        yaw=track.yaw,
        rois=track.rois,
        contours=track.contours,
        detector=track.detector,
        origin=track.origin,
    )
