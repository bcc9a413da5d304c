"""The network at work.

Its last layer is linear, and w·h + b is -½|h - w|² plus terms that are constant or the same for every state. So the
last layer is one unit Gaussian per state over the hidden values h, and the search scores it like any other stream.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats
from avsr.features.affine import Affine
from avsr.hmm.mixtures import Mixtures

SCORE_SCALE = 4.0
"""Brings log posteriors near the range of Gaussians' log-likelihoods, which beams and penalties are set for."""


@dataclass(frozen=True)
class Layer:
    affine: Affine
    reach: int
    """It sees each frame with those this many steps before and after."""


@dataclass(frozen=True)
class Encoder:
    """One or more networks, whose hidden values stand side by side so that their log posteriors are averaged."""

    members: tuple[tuple[Layer, ...], ...]
    step: int
    """The model's frames in one of the network's steps."""

    def __call__(self, frames: Floats) -> Floats:
        """(frames, hidden values + 1) for one utterance. The last is zero, and lets each state have a bias."""
        hidden = [self._hidden(layers, frames) for layers in self.members]
        return np.column_stack([*hidden, np.zeros(len(frames), np.float32)])

    def _hidden(self, layers: tuple[Layer, ...], x: Floats) -> Floats:
        for index, layer in enumerate(layers):
            y = np.maximum(normalise(layer.affine(in_context(x, layer.reach * self.step)))[0], 0)
            x = x + y if index else y
        return x


def in_context(frames: Floats, reach: int) -> Floats:
    """(frames, 3 dims) each frame between its two neighbours, which are zero beyond the ends."""
    dims = frames.shape[1]
    out = np.zeros((len(frames), 3 * dims), np.float32)
    out[reach:, :dims], out[:, dims:-dims], out[:-reach, -dims:] = frames[:-reach], frames, frames[reach:]
    return out


def normalise(values: Floats) -> tuple[Floats, Floats]:
    """Each row with a mean square of one, and what it was multiplied by."""
    gains = 1 / np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1] + 1e-5)[:, None]
    return values * gains, gains


def as_gaussians(heads: Sequence[Affine]) -> Mixtures:
    """The members' last layers, whose outputs are log posteriors over priors, as densities over `Encoder`'s values."""
    weights = np.vstack([head.matrix for head in heads]).T * (SCORE_SCALE / len(heads))
    constants = SCORE_SCALE * np.mean([head.offset for head in heads], axis=0) + 0.5 * (weights**2).sum(axis=1)
    means = np.column_stack([weights, np.sqrt(2 * (constants.max() - constants))])[:, None].astype(np.float32)
    return Mixtures(np.ones((len(means), 1), np.float32), means, np.ones_like(means))
