"""Non-linear least squares, by a network with two hidden layers."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from avsr.arrays import Floats
from avsr.features.affine import Affine
from avsr.neural.optimiser import Optimiser

WIDTH = 256
BATCH = 256
PASSES = 20
MOST_UPDATES = 8000


@dataclass(frozen=True)
class Regressor:
    layers: tuple[Affine, ...]

    def __call__(self, x: Floats) -> Floats:
        for layer in self.layers[:-1]:
            x = np.maximum(layer(x), 0)
        return self.layers[-1](x)


def fit_regressor(inputs: Floats, targets: Floats) -> Regressor:
    """From (pairs, dims) float32 values. Errors count alike in every dimension of the targets."""
    random = np.random.default_rng(0)
    centre, spread, size = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3, targets.std() + 1e-3
    scale = (spread * spread.mean()) ** -0.5  # half-way to equal spreads, since the small values are the noisy ones
    sizes = pairwise([inputs.shape[1], WIDTH, WIDTH, targets.shape[1]])
    layers = [np.asarray(random.normal(0, rows**-0.5, (rows + 1, columns)), np.float32) for rows, columns in sizes]
    layers[-1] *= 0.1
    updates = min(PASSES * len(inputs) // BATCH + 1, MOST_UPDATES)
    optimiser = Optimiser(layers, updates)
    for chosen in random.integers(len(inputs), size=(updates, BATCH)):
        optimiser.update(_gradients(layers, (inputs[chosen] - centre) * scale, targets[chosen] / size))
    layers[0][:-1] *= scale[:, None]
    layers[0][-1] -= centre @ layers[0][:-1]
    layers[-1] *= size
    return Regressor(tuple(Affine.of(layer[:-1], layer[-1]) for layer in layers))


def _gradients(layers: list[Floats], x: Floats, targets: Floats) -> list[Floats]:
    """Of half the mean squared error. Each layer's last row is its bias."""
    inputs = [x]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
    error, gradients = (inputs[-1] @ layers[-1][:-1] + layers[-1][-1] - targets) / np.float32(len(x)), []
    for layer, seen in zip(layers[::-1], inputs[::-1], strict=True):
        gradients.append(np.vstack([seen.T @ error, error.sum(axis=0)]))
        error = (error @ layer[:-1].T) * (seen > 0)
    return gradients[::-1]
