"""Train a network to tell each frame's aligned state, by back-propagation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.features.affine import Affine
from avsr.jit import inner_loop
from avsr.neural.model import Layer, in_context, normalise
from avsr.neural.optimiser import Optimiser

STEPS_PER_SECOND = 27
"""About a video frame each, whatever rate the model runs at."""
WIDTH = 192
REACHES = (1, 1, 2, 2)
"""Of each layer, in steps."""
BATCH_FRAMES = 384
MOST_UPDATES = 20_000
"""Keeps a training to minutes, however large the corpus."""
RIVALS = 512
"""An update tells its batch's states from at most this many others, so that its cost does not grow with the words."""
DROPOUT = 0.15
TEMPO = 0.15
"""The standard deviation of the log of the speed that an example is played at."""
MARGIN_STEPS = 4
"""How much of the silence on each side of an example is used, on average. The rest teaches little."""


class Example(NamedTuple):
    frames: Floats
    """(frames, dims) at the model's rate."""
    labels: Ints
    """(frames,) states, negative where nothing is to be learnt."""
    speech: tuple[int, int]
    """The first and the last frame that is not silence."""


@dataclass(frozen=True)
class Task:
    phones: Ints
    """(states,) a class for each state, the same for the same part of a phoneme in every word."""
    step: int
    passes: float
    """How often each example is seen."""


class Parameters(NamedTuple):
    """A state's weights are its own plus its phone class's, and the phone classes are a second thing to tell."""

    layers: list[Floats]
    """Each (3 inputs + 1, WIDTH); the last row is the bias."""
    states: Floats
    """(states, WIDTH + 1); the last column is the bias."""
    phones: Floats
    """(classes, WIDTH + 1)"""

    def arrays(self) -> list[Floats]:
        return [*self.layers, self.states, self.phones]


def train_network(task: Task, seed: int, examples: Sequence[Example]) -> tuple[tuple[Layer, ...], Affine]:
    """The hidden layers, and the last, which gives each state's log posterior over its prior."""
    random = np.random.default_rng(seed)
    spread = np.sqrt(np.mean([np.mean(example.frames**2, axis=0) for example in examples], axis=0)) + 1e-3
    scale = (1 / spread).astype(np.float32)
    parameters = initial_parameters(len(scale), task.phones, random)
    counts = np.ones(len(task.phones))
    steps = sum((last - first) / task.step + 2 * MARGIN_STEPS for _, _, (first, last) in examples)
    updates = min(math.ceil(task.passes * steps / BATCH_FRAMES), MOST_UPDATES)
    optimiser = Optimiser(parameters.arrays(), updates)
    for frames, labels in islice(_batches(examples, task.step, random), updates):
        seen = np.bincount(labels[labels >= 0], minlength=len(counts))
        counts += seen
        kept = (random.random((len(REACHES), len(frames), WIDTH), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        states, chances = _contenders(seen, random)
        classes, phones = np.unique(task.phones[states], return_inverse=True)
        part = Parameters(parameters.layers, parameters.states[states], parameters.phones[classes])
        part.states[:, -1] -= np.log(chances)
        labels = np.where(labels < 0, labels, np.searchsorted(states, labels))
        _, gradients = loss_gradients(part, phones, frames * scale, labels, kept)
        optimiser.update(gradients.arrays(), [*(np.arange(len(layer)) for layer in parameters.layers), states, classes])

    parameters.layers[0][:-1] *= np.tile(scale, 3)[:, None]
    layers = (Layer(Affine.of(own[:-1], own[-1]), reach) for own, reach in zip(parameters.layers, REACHES, strict=True))
    head = (parameters.states + parameters.phones[task.phones]).T
    return tuple(layers), Affine.of(head[:-1] / len(REACHES) ** 0.5, head[-1] - np.log(counts / counts.sum()))


def initial_parameters(dims: int, phones: Ints, random: np.random.Generator) -> Parameters:
    def matrix(inputs: int, outputs: int, size: float) -> Floats:
        return np.asarray(random.uniform(-size, size, (inputs + 1, outputs)) / inputs**0.5, np.float32)

    layers = [matrix(3 * (WIDTH if index else dims), WIDTH, 1) for index in range(len(REACHES))]
    return Parameters(layers, *(matrix(WIDTH, rows, 0.1).T.copy() for rows in (len(phones), int(phones.max()) + 1)))


def loss_gradients(
    parameters: Parameters, phones: Ints, x: Floats, labels: Ints, kept: Floats
) -> tuple[float, Parameters]:
    """The mean cross-entropy of states plus that of phone classes, and its gradients. `kept` are the dropout masks."""
    trace = []
    for index, (weights, reach) in enumerate(zip(parameters.layers, REACHES, strict=True)):
        context = in_context(x, reach)
        normal, gains = normalise(context @ weights[:-1] + weights[-1])
        passed = kept[index] * (normal > 0)
        trace.append((context, normal, gains, passed))
        x = x + normal * passed if index else normal * passed
    shrink = np.float32(len(REACHES) ** -0.5)
    hidden = np.column_stack([x * shrink, np.ones(len(x), np.float32)])

    head = parameters.states + parameters.phones[phones]
    state_loss, by_state = _cross_entropy(hidden @ head.T, labels)
    phone_loss, by_phone = _cross_entropy(hidden @ parameters.phones.T, np.where(labels < 0, labels, phones[labels]))
    states, shared = by_state.T @ hidden, by_phone.T @ hidden
    _add_rows(shared, phones, states)
    by_x = (by_state @ head[:, :-1] + by_phone @ parameters.phones[:, :-1]) * shrink

    layers = []
    for index in reversed(range(len(REACHES))):
        (context, normal, gains, passed), reach = trace[index], REACHES[index]
        by_y = by_x * passed
        by_y = (by_y - normal * (np.einsum("ij,ij->i", by_y, normal)[:, None] / WIDTH)) * gains
        layers.append(np.vstack([context.T @ by_y, by_y.sum(axis=0)]))
        if index:
            before, now, after = np.hsplit(by_y @ parameters.layers[index][:-1].T, 3)
            by_x += now
            by_x[:-reach] += before[reach:]
            by_x[reach:] += after[:-reach]
    return state_loss + phone_loss, Parameters(layers[::-1], states, shared)


def _contenders(seen: Ints, random: np.random.Generator) -> tuple[Ints, Floats]:
    """The states `seen` in a batch and a sample of the others, in order, and each one's chance of being among them."""
    chosen = seen > 0
    others = np.flatnonzero(~chosen)
    chances = np.where(chosen, 1, RIVALS / max(len(others), RIVALS))
    chosen[random.permutation(others)[:RIVALS]] = True
    return np.flatnonzero(chosen), chances[chosen]


def _cross_entropy(logits: Floats, labels: Ints) -> tuple[float, Floats]:
    """The mean over the frames, and its gradient. The floor keeps denormal numbers, which are slow, out of it."""
    shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    shares /= shares.sum(axis=1, keepdims=True)
    rows = np.flatnonzero(labels >= 0)
    loss = -np.log(shares[rows, labels[rows]]).sum(dtype=float) / len(labels)
    shares[rows, labels[rows]] -= 1
    shares *= (labels >= 0)[:, None] / np.float32(len(labels))
    return float(loss), shares


def _batches(examples: Sequence[Example], step: int, random: np.random.Generator) -> Iterator[tuple[Floats, Ints]]:
    """Examples end to end, each at a tempo of its own, with one frame for each of the network's steps."""
    frames, labels = np.zeros((0, examples[0].frames.shape[1]), np.float32), np.zeros(0, int)
    while True:
        for example in map(examples.__getitem__, random.permutation(len(examples))):
            before, after = random.exponential(MARGIN_STEPS * step, 2)
            span = max(example.speech[0] - before, 0), min(example.speech[1] + after + 1, len(example.labels))
            chosen = np.arange(*span, step * np.exp(random.normal(0, TEMPO))).astype(int)
            frames, labels = np.vstack([frames, example.frames[chosen]]), np.append(labels, example.labels[chosen])
            while len(labels) >= BATCH_FRAMES:
                yield frames[:BATCH_FRAMES], labels[:BATCH_FRAMES]
                frames, labels = frames[BATCH_FRAMES:], labels[BATCH_FRAMES:]


@inner_loop
def _add_rows(totals: Floats, rows: Ints, values: Floats) -> None:
    for index, row in enumerate(rows):
        for i in range(values.shape[1]):
            totals[row, i] += values[index, i]
