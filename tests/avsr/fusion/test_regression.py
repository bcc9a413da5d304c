import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from avsr.fusion.regression import Gram, fit_view_map


@given(st.integers(0, 2**32), st.sampled_from([1e-2, 1, 1e2]), st.integers(3, 200))
def test_view_map_equals_an_independent_solver(seed, ridge, frames):
    rng = np.random.default_rng(seed)
    source, target = rng.normal(2, 1, (frames, 6)), rng.normal(-1, 1, (frames, 4))
    view_map = fit_view_map(Gram.of(source[:2], target[:2]) + Gram.of(source[2:], target[2:]), ridge=ridge)
    with_bias = np.column_stack([source, np.ones(frames)])
    expected = Ridge(ridge, fit_intercept=False, solver="svd").fit(with_bias, target).predict(with_bias)
    np.testing.assert_allclose(view_map(source), expected, atol=1e-4)
