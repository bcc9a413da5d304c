"""Multi-stream and coupled HMMs, composed from single-stream models of the same words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from avsr.errors import AvsrError
from avsr.hmm.model import Hmm, Topology, Unit


def multi_stream(models: Sequence[Hmm]) -> Hmm:
    """The streams move through the same states together, with the first model's transitions."""
    _check_alike(models)
    densities = np.hstack([model.topology.densities for model in models])
    return Hmm(replace(models[0].topology, densities=densities), sum((model.streams for model in models), ()))


def coupled(models: Sequence[Hmm], *, drift: int) -> Hmm:
    """Each stream has a state of its own, at most `drift` from the others', and they meet at word boundaries.

    A transition's probability is the product of the streams' (equation 1 of the coupled-HMM paper).
    """
    _check_alike(models)
    if drift < 0:
        raise AvsrError(f"drift={drift} must not be negative")
    units = [model.topology.units() for model in models]
    products = {name: _product([own[name] for own in units], drift) for name in models[0].topology.names}
    return Hmm(Topology.of(products), sum((model.streams for model in models), ()))


def _product(units: Sequence[Unit], drift: int) -> Unit:
    size = len(units[0].densities)
    states = np.indices([size] * len(units)).reshape(len(units), -1)
    states = states[:, np.ptp(states, axis=0) <= drift]
    pairs = list(zip(units, states, strict=True))
    transitions = (unit.transitions[np.ix_(own, np.append(own, size))] for unit, own in pairs)
    return Unit(np.hstack([unit.densities[own] for unit, own in pairs]), reduce(np.multiply, transitions))


def _check_alike(models: Sequence[Hmm]) -> None:
    if len({(model.topology.names, tuple(model.topology.first_state)) for model in models}) != 1:
        raise AvsrError("models that are fused must have the same words, with the same numbers of states")
