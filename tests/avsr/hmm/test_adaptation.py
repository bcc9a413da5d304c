import numpy as np

from avsr.hmm.adaptation import AdaptationStatistics, fit_adaptation
from tests.support.models import random_mixtures


def distorted(frames):
    """Frames of a model, the same as a talker changes them, and the transform that is fitted to those."""
    rng = np.random.default_rng(0)
    model = random_mixtures(rng, 20, components=1, spread=4)
    densities = rng.integers(20, size=frames)
    plain = rng.normal(model.means[densities, 0], np.sqrt(model.variances[densities, 0]))
    spoken = plain @ (np.eye(3) + rng.normal(0, 0.2, (3, 3))) + rng.normal(0, 2, 3)
    halves = [AdaptationStatistics.of(model, spoken[half::2], densities[half::2]) for half in (0, 1)]
    return plain, spoken, fit_adaptation(halves[0] + halves[1], model)


def test_much_speech_undoes_a_talkers_distortion():
    plain, spoken, transform = distorted(50_000)
    assert np.abs(transform(spoken) - plain).mean() < 0.05 * np.abs(spoken - plain).mean()


def test_no_speech_changes_nothing():
    np.testing.assert_allclose(distorted(0)[2](np.eye(3)), np.eye(3), atol=1e-4)
