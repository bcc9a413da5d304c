import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from avsr.features.lda import LdaStatistics, fit_lda


def classes(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 5, 400)
    return (rng.normal(size=(5, 6))[labels] + rng.normal(size=(400, 6))) @ (np.eye(6) + 0.2) + 3, labels


@given(st.integers(0, 2**32))
def test_lda_equals_an_independent_solver_up_to_sign(seed):
    frames, labels = classes(seed)
    halves = LdaStatistics.of(frames[:99], labels[:99], 7) + LdaStatistics.of(frames[99:], labels[99:], 7)
    expected = LinearDiscriminantAnalysis(solver="eigen").fit_transform(frames, labels)
    np.testing.assert_allclose(np.abs(fit_lda(halves).first(4)(frames)), np.abs(expected - expected.mean(0)), atol=5e-3)


def test_constant_and_repeated_features_do_no_harm():
    frames, labels = classes(0)
    padded = np.column_stack([frames, frames[:, 0], np.zeros(400), np.full(400, 5)])
    plain, awkward = (fit_lda(LdaStatistics.of(x, labels, 5)).first(3)(x) for x in (frames, padded))
    np.testing.assert_allclose(np.abs(awkward), np.abs(plain), atol=1e-2)
