import numpy as np
import pytest
from scipy.fft import dctn

from avsr.features.dct import MIRROR_SIGNS, dct_features, zigzag


@pytest.fixture
def rois():
    return np.random.default_rng(0).integers(0, 256, (12, 32, 32), np.uint8)


def test_the_order_is_jpegs():
    vertical, horizontal = zigzag(15)
    assert (8 * vertical + horizontal).tolist() == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4]


def test_agrees_with_scipy_on_pictures_less_their_mean(rois):
    expected = dctn(rois - rois.mean(axis=0), axes=(1, 2), norm="ortho")[:, *zigzag(100)]
    features = dct_features(rois, np.ones(12))
    assert features.dtype == np.float32
    np.testing.assert_allclose(features, expected, atol=0.01)


def test_mirroring_changes_only_signs(rois):
    mirrored = dct_features(rois[:, :, ::-1], np.ones(12))
    np.testing.assert_allclose(mirrored, dct_features(rois, np.ones(12)) * MIRROR_SIGNS, atol=0.01)


def test_frames_with_no_confidence_stay_out_of_the_mean_image(rois):
    features = dct_features(rois, np.repeat([0.0, 1.0], 6))
    assert not features[:6].any()
    np.testing.assert_allclose(features[6:], dct_features(rois[6:], np.ones(6)), atol=0.01)


def test_each_view_has_its_own_mean_image(rois):
    features = dct_features(rois, np.ones(12), np.repeat([0, 90], 6))
    apart = [dct_features(half, np.ones(6)) for half in np.split(rois, 2)]
    np.testing.assert_allclose(features, np.vstack(apart), atol=0.01)
