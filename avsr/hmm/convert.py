"""Single-stream models to and from hmmlearn's `GMMHMM`, which holds one word and has no way out of it."""

from collections.abc import Mapping

import numpy as np
from hmmlearn.hmm import GMMHMM

from avsr.errors import AvsrError
from avsr.hmm.mixtures import Mixtures
from avsr.hmm.model import FIRST_SELF_LOOP, PAUSE, SILENCE, Hmm, Topology, Unit, chain


def to_hmmlearn(hmm: Hmm, *, stream: int = 0) -> dict[str, GMMHMM]:
    """A `GMMHMM` for each word and for `sil`. Transitions are those given that the unit is not left."""
    mixtures, models = hmm.streams[stream], {}
    for name, unit in hmm.topology.units().items():
        densities, inside = unit.densities[:, stream], unit.transitions[:, :-1]
        model = GMMHMM(len(densities), mixtures.weights.shape[1], covariance_type="diag", init_params="")
        model.n_features = mixtures.dims
        model.startprob_ = np.eye(len(densities))[0]
        model.transmat_ = inside / inside.sum(axis=1, keepdims=True)
        model.weights_, model.means_, model.covars_ = (
            values[densities].astype(float) for values in (mixtures.weights, mixtures.means, mixtures.variances)
        )
        models[name] = model
    del models[PAUSE]
    return models


def from_hmmlearn(models: Mapping[str, GMMHMM], *, leave: float = 1 - FIRST_SELF_LOOP) -> Hmm:
    """Join a `GMMHMM` per word and one for `sil`. Each is left from its last state, with probability `leave`."""
    if SILENCE not in models:
        raise AvsrError(f'models has no "{SILENCE}"')
    if len({model.means_.shape[1:] for model in models.values()}) > 1:
        raise AvsrError("the models must have the same numbers of Gaussians and of dimensions")
    units, first = {}, 0
    for name, model in models.items():
        if model.covariance_type != "diag" or model.startprob_[0] != 1:
            raise AvsrError(f'the model of "{name}" must have diagonal covariances and start in its first state')
        transitions = np.pad(model.transmat_, ((0, 0), (0, 1)))
        transitions[-1] *= 1 - leave
        transitions[-1, -1] = leave
        units[name] = Unit(first + np.arange(model.n_components)[:, None], transitions)
        first += model.n_components
    silence = units[SILENCE].densities
    units[PAUSE] = chain(silence[len(silence) // 2])
    parts = ([getattr(model, part) for model in models.values()] for part in ("weights_", "means_", "covars_"))
    return Hmm(Topology.of(units), (Mixtures(*(np.concatenate(part).astype(np.float32) for part in parts)),))
