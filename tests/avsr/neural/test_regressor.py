import numpy as np

from avsr.neural.regressor import fit_regressor


def test_it_learns_a_curve_from_inputs_of_any_size_and_offset():
    x = np.random.default_rng(0).normal(size=(6000, 3)).astype(np.float32)
    y = 50 * np.column_stack([np.abs(x[:, 0]), x[:, 1] * x[:, 2]])
    inputs = x * np.float32([300, 100, 30]) + 2000
    regressor = fit_regressor(inputs[500:], y[500:])
    assert (np.mean((regressor(inputs[:500]) - y[:500]) ** 2, axis=0) < 0.05 * y.var(axis=0)).all()
