"""The corpus that the benchmarks run on, with models and features from the product's own training."""

import operator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from avsr.channels import Framing, Take
from avsr.corpus.manifest import read_manifest
from avsr.hmm.baum_welch import accumulate, maximise
from avsr.hmm.forward_backward import BEAM, forward_backward
from avsr.hmm.network import compile_network, transcript
from avsr.scoring.errors import count_errors
from avsr_platform.built_in import built_in_corpus
from avsr_platform.extraction import extract_corpus
from avsr_platform.shards import load_recordings
from avsr_platform.store import Store
from avsr_platform.training import train

BUILD = Path(__file__).parents[2] / "build"
STORE = str(BUILD / "bench" / "store")
BLOCK = 280
"""Utterances per call of the engine, about as many as a sweep gives it."""
SAME_MEANS = 0.05
"""In standard deviations."""


def manifest_and_grammar(data):
    """GRID, or the built-in synthetic corpus if `data` is None."""
    return (str(data / "grid" / "corpus.csv"), "grid") if data else (built_in_corpus(Store(STORE)), None)


@dataclass(frozen=True)
class Speech:
    """Utterances as the engine gets them."""

    texts: list
    batches: list

    def utterances(self):
        return [frames for batch in self.batches for frames in np.split(batch.features, batch.bounds[1:-1])]

    def errors(self, hypotheses):
        return count_errors(self.texts, hypotheses)

    def transcripts(self, hmm):
        """Each batch with the network of its transcripts."""
        networks = [compile_network(hmm.topology, list(map(transcript, texts))) for texts in in_blocks(self.texts)]
        return list(zip(networks, self.batches, strict=True))


def recognizer(data, *streams):
    manifest, grammar = manifest_and_grammar(data)
    return train(manifest, streams, grammar=grammar, store=STORE, recipe="paper")


def speech(data, model, *splits):
    """The splits' utterances, as the features that the recogniser `model` scores."""
    corpus, store = read_manifest(manifest_and_grammar(data)[0]), Store(STORE)
    clips = extract_corpus(store, corpus, model.sources, cluster=None).clips
    rows = [row for split in splits for row in corpus.split(split)]
    columns = [load_recordings(store, [clips[row.id, stream] for row in rows]) for stream in model.sources]
    takes = [Take(dict(zip(model.sources, own, strict=True))) for own in zip(*columns, strict=True)]
    framing = Framing.of(model.rate, *model.channels)
    return Speech([row.words for row in rows], [framing.batch(block) for block in in_blocks(takes)])


def in_blocks(items):
    return [items[start : start + BLOCK] for start in range(0, len(items), BLOCK)]


def baum_welch(hmm, transcripts, beam=BEAM):
    """One whole pass, as `reestimate` makes it but with a choice of beam: the new model and the pass's statistics."""
    parts = (accumulate(hmm, batch, forward_backward(hmm, network, batch, beam=beam)) for network, batch in transcripts)
    statistics = reduce(operator.add, parts)
    return maximise(hmm, statistics), statistics


def check_means(updated, statistics, means, densities=slice(None)):
    """A peer's updated means must be ours, though it shares out the frames near boundaries in another way."""
    ours, counts = updated.streams[0], statistics.streams[0].counts[densities]
    gaps = np.abs(ours.means[densities] - means) / np.sqrt(ours.variances[densities])
    gap = np.average(np.nan_to_num(gaps).mean(axis=2), weights=counts)
    print(f"  The updated means differ by {gap:.3f} standard deviations on average.")
    assert gap < SAME_MEANS
