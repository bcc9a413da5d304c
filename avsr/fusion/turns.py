"""Reading a head that turns: each picture from another angle is regressed to the features of the model's own view.

This is done frame by frame, before the window, so that windows run on across a turn.
"""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Array, Floats
from avsr.features.dct import MIRROR_SIGNS, transform
from avsr.neural.regressor import Regressor
from avsr.recording import Recording

LOOKS = 30
"""How many DCT coefficients of the mean picture tell the regression how this talker looks in this light."""


@dataclass(frozen=True)
class Turns:
    yaw: float
    """Of the model's own view."""
    regressor: Regressor
    """From a picture and the talker's `looks` to its features, less their mean in the frames of the own view."""

    def __call__(self, recording: Recording, features: Floats) -> Floats:
        """The recording's (frames, dims) features, which have zero mean in each view, as if all were of the own."""
        coefficients, own = pictures(recording), facing(recording, self.yaw)
        visible = visibility(recording)
        regressed = self.regressor(with_looks(coefficients, looks(coefficients, own if own.any() else visible)))
        features = np.where(own[:, None] > 0, features, regressed)
        return np.asarray(features - np.average(features, axis=0, weights=visible), np.float32)

    def acts_on(self, recording: Recording) -> bool:
        return recording.yaw is not None and bool((recording.yaw != self.yaw).any() and visibility(recording).any())


def facing(recording: Recording, yaw: float) -> Floats:
    """(frames,) the confidence in frames of that view, and zero in the others."""
    return np.asarray(recording.confidence * (recording.yaw == yaw))


def visibility(recording: Recording) -> Floats:
    """(frames,) the confidence, but full within a turn, where the tracker has a picture and no view to match it to."""
    assert recording.yaw is not None and recording.rois is not None
    return np.where((recording.yaw % 90 != 0) & recording.rois.any(axis=(1, 2)), 1, recording.confidence)


def pictures(recording: Recording) -> Floats:
    """(frames, 100) DCT coefficients with no mean taken away. A head that is turned to the left is mirrored."""
    assert recording.yaw is not None and recording.rois is not None
    return transform(recording.rois) * np.where(recording.yaw[:, None] < 0, MIRROR_SIGNS, 1)


def looks(coefficients: Floats, weights: Array) -> Floats:
    return np.asarray(np.average(coefficients[:, :LOOKS], axis=0, weights=weights), np.float32)


def with_looks(coefficients: Floats, own: Floats) -> Floats:
    return np.hstack([coefficients, np.tile(own, (len(coefficients), 1))])
