"""Small random models, and a slow, plain reference for what the search should find in them."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from avsr.hmm.mixtures import Mixtures
from avsr.hmm.model import PAUSE, SILENCE, Hmm, Topology, Unit, whole_words


def random_mixtures(rng, densities, *, dims=3, components=2, spread=1.0):
    shape = (densities, components, dims)
    parts = rng.dirichlet(np.full(components, 5), densities), rng.normal(0, spread, shape), rng.uniform(0.5, 2, shape)
    return Mixtures(*(part.astype(np.float32) for part in parts))


def random_hmm(rng, states, **options):
    """Whole words with the given numbers of states, with random transitions and densities."""
    units = {}
    for name, unit in whole_words(states).units().items():
        transitions = (unit.transitions > 0) * rng.uniform(0.2, 1, unit.transitions.shape)
        units[name] = Unit(unit.densities, transitions / transitions.sum(axis=1, keepdims=True))
    return Hmm(Topology.of(units), (random_mixtures(rng, sum(states.values()) + 3, **options),))


def speak(rng, hmm, words, *, frames_per_state=3):
    """Frames drawn from the states of `words`, in order."""
    mixtures, units, frames = hmm.streams[0], hmm.topology.units(), []
    for density in np.concatenate([units[word].densities[:, 0] for word in words]):
        for _ in range(rng.integers(1, 2 * frames_per_state)):
            m = rng.integers(mixtures.weights.shape[1])
            frames.append(rng.normal(mixtures.means[density, m], np.sqrt(mixtures.variances[density, m])))
    return np.array(frames, np.float32)


def plain_scores(mixtures, features):
    """(frames, densities) log-likelihoods, in float64."""
    parts = norm.logpdf(
        features[:, None, None].astype(float), mixtures.means, np.sqrt(mixtures.variances.astype(float))
    )
    return logsumexp(parts.sum(axis=3) + np.log(mixtures.weights.astype(float)), axis=2)


def unit_sequences(grammar, most):
    """Every sequence of up to `most` words and pauses that the grammar allows."""

    def extend(state, units, paused):
        if state in grammar.finals and units:
            yield units
        if len(units) == most:
            return
        leaving = [(target, word) for source, target, word in grammar.arcs if source == state]
        if not paused and (state == 0 or state in grammar.finals):
            yield from extend(state, [*units, SILENCE], True)
        if not paused and leaving and any(target == state for _, target, _ in grammar.arcs):
            yield from extend(state, [*units, PAUSE], True)
        for target, word in leaving:
            yield from extend(target, [*units, word], False)

    return extend(0, [], False)


def paths_through(units, names, frames):
    """Every way to spend `frames` frames in the named units: (log probability, [(place in names, state), ...])."""

    def walk(place, state, score, path):
        path = [*path, (place, state)]
        *inside, leave = units[names[place]].transitions[state]
        if len(path) == frames:
            if leave and place == len(names) - 1:
                yield score + np.log(leave), path
            return
        for target, probability in enumerate(inside):
            if probability:
                yield from walk(place, target, score + np.log(probability), path)
        if leave and place + 1 < len(names):
            yield from walk(place + 1, 0, score + np.log(leave), path)

    return walk(0, 0, 0.0, [])


def enumerate_paths(hmm, grammar, features, *, weights=(1,), penalty=0):
    """Every path as (log score, words, states)."""
    topology, units = hmm.topology, hmm.topology.units()
    first = dict(zip(topology.names, topology.first_state, strict=False))
    tables = [plain_scores(*pair) for pair in zip(hmm.streams, hmm.split(features), strict=True)]
    emissions = sum(w * table[:, own] for w, table, own in zip(weights, tables, topology.densities.T, strict=True))
    paths = []
    for names in unit_sequences(grammar, len(features)):
        words = tuple(name for name in names if name not in (SILENCE, PAUSE))
        for score, path in paths_through(units, names, len(features)):
            states = [first[names[place]] + state for place, state in path]
            paths.append((score + emissions[range(len(states)), states].sum() - penalty * len(words), words, states))
    return paths


def dense(posteriors, frames, states):
    table = np.zeros((frames, states))
    np.add.at(table, (posteriors.frames, posteriors.states), posteriors.shares)
    return table
