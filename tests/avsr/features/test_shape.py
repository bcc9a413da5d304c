import numpy as np
import pytest

from avsr.errors import AvsrError
from avsr.features.shape import ShapeStatistics, fit_shape_model
from avsr.recording import Recording


@pytest.fixture
def recordings():
    """Contours that move in 11 ways, about a resting shape of each utterance's own."""
    random = np.random.default_rng(0)
    modes = random.normal(size=(11, 56))
    contours = random.normal(size=(4, 30, 11)) @ modes + 10 * random.normal(size=(4, 1, 56))
    return [
        Recording(np.arange(30), np.empty((30, 0)), np.ones(30), contours=one.reshape(30, 28, 2)) for one in contours
    ]


def test_eleven_parameters_give_back_contours_that_move_in_eleven_ways(recordings):
    model = fit_shape_model(ShapeStatistics.of(recordings[:3]))
    contours = recordings[3].contours
    parameters = model(contours, np.ones(30))
    assert parameters.shape == (30, 11)
    np.testing.assert_allclose(
        parameters @ model.modes.T, (contours - contours.mean(axis=0)).reshape(30, -1), atol=1e-4
    )


def test_statistics_add(recordings):
    parts = ShapeStatistics.of(recordings[:1]) + ShapeStatistics.of([]) + ShapeStatistics.of(recordings[1:])
    np.testing.assert_allclose(parts.scatter, ShapeStatistics.of(recordings).scatter)


def test_frames_with_no_confidence_count_for_nothing(recordings):
    model, contours = fit_shape_model(ShapeStatistics.of(recordings)), recordings[0].contours
    parameters = model(contours, np.repeat([0, 1], 15))
    assert not parameters[:15].any()
    np.testing.assert_allclose(parameters[15:], model(contours[15:], np.ones(15)), atol=1e-5)


def test_no_contours_is_an_error():
    with pytest.raises(AvsrError, match="no training utterance"):
        fit_shape_model(ShapeStatistics.of([]))
