"""The SNR of each moment, estimated from the sound's features by a regression that was fitted in known noise."""

from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats
from avsr.errors import AvsrError
from avsr.features.timing import moving_average
from avsr.neural.regressor import Regressor, fit_regressor

LIMIT_DB = 20
"""Beyond it, sound is as good as clean or as good as gone."""
SYLLABLE_SECONDS = 0.2
EXAMPLES_PER_SECOND = 20


@dataclass(frozen=True)
class SnrEstimator:
    regressor: Regressor

    def __call__(self, frames: Floats, rate: float) -> Floats:
        """(frames,) dB, from one utterance's audio features."""
        return np.asarray(np.clip(self.regressor(_surroundings(frames, rate))[:, 0], -LIMIT_DB, LIMIT_DB))


def snr_examples(frames: Floats, rate: float, snrs: Floats) -> Floats:
    """Rows of a regressor's input and target. `snrs` are spread evenly over the utterance, as in `add_noise`."""
    truth = np.interp(np.linspace(0, len(snrs) - 1, len(frames)), range(len(snrs)), snrs)
    rows = np.column_stack([_surroundings(frames, rate), np.clip(truth, -LIMIT_DB, LIMIT_DB)])
    return rows[:: max(1, round(rate / EXAMPLES_PER_SECOND))].astype(np.float32)


def fit_snr_estimator(examples: list[Floats]) -> SnrEstimator:
    if not examples:
        raise AvsrError("reliability is fitted on the held-out utterances, and none of them has usable sound")
    return SnrEstimator(fit_regressor(*np.hsplit(np.concatenate(examples), [-1])))


def _surroundings(frames: Floats, rate: float) -> Floats:
    """Each value's mean and mean size over a syllable, and the energy over a shorter and a longer time."""
    syllable, energy = SYLLABLE_SECONDS * rate, frames[:, -1:]
    parts = (frames, syllable), (np.abs(frames), syllable), (energy, syllable / 4), (energy, 3 * syllable)
    return np.hstack([moving_average(*part) for part in parts])
