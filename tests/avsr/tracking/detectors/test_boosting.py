import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from avsr.tracking.detectors.annotations import POINTS
from avsr.tracking.detectors.localiser.boosting import grow_tree, leaf_means
from avsr.tracking.detectors.localiser.examples import Example, fit_shape
from avsr.tracking.detectors.localiser.haar import LEVELS, codes, draw_features


@given(st.integers(0, 1000), st.integers(3, 20))
def test_a_feature_has_the_sign_of_its_rectangles_difference(seed, reach):
    random = np.random.default_rng(seed)
    picture = random.integers(0, 256, (2 * reach, 2 * reach), np.uint8)
    features, middle = draw_features(random, 50, reach), np.full(50, reach)
    values = codes(cv2.integral(picture), middle, middle, features, 2.0)
    assert np.abs(features).max() <= reach
    assert values.max() < LEVELS
    for value, rectangles in zip(values, features.reshape(-1, 2, 4) + reach, strict=True):
        outer, inner = (picture[y0:y1, x0:x1].mean() for x0, y0, x1, y1 in rectangles)
        assert (value >= LEVELS / 2) == (outer >= inner)


def test_a_tree_finds_the_rule_behind_its_targets():
    table = np.random.default_rng(0).integers(0, LEVELS, (10, 20_000), np.uint8)
    targets, weights = 2 * (table[7] > 11) + 1j * (table[2] > 20), np.ones(20_000)
    features, thresholds, leaves = grow_tree(table, np.tile(np.arange(10), (2, 1)), targets, weights)
    assert (features.tolist(), thresholds.tolist()) == ([7, 2], [11, 20])
    np.testing.assert_allclose(
        leaf_means(leaves, 2, targets[:, None], weights[:, None])[:, 0], [0, 1j, 2, 2 + 1j], 0.01
    )


def test_mirroring_swaps_left_and_right():
    names = POINTS["frontal"]
    points = np.array([{"mouth_left": 10 + 5j, "nose": 40 + 2j}.get(name, np.nan) for name in names])
    mirrored = Example("frontal", np.zeros((8, 100), np.uint8), points).mirrored().points
    marked = {name: point for name, point in zip(names, mirrored, strict=True) if np.isfinite(point)}
    assert marked == {"mouth_right": 89 + 5j, "nose": 59 + 2j}


def test_a_shape_is_fitted_to_the_points_that_are_marked():
    shape = np.array([0, 1, 1j, 2 + 2j])
    points = (5 - 3j) + (2 + 1j) * shape
    points[1] = np.nan
    np.testing.assert_allclose(fit_shape(shape, points), [5 - 3j, 2 + 1j])
