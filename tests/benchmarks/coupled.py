"""Decoding with the coupled model against the two-stream one, both with the product's own settings."""

from dataclasses import replace
from functools import partial

from avsr.fusion.products import coupled, multi_stream
from avsr_platform.experiments.plan import USUAL_DRIFT
from tests.benchmarks.corpus import recognizer, speech
from tests.benchmarks.timing import medians

WEIGHTS = (0.9, 0.1), (0.5, 0.5), (0.1, 0.9)
SIMILAR_WER = 2
"""In points. They are different models, so their answers need not be the same."""


def transcribe(decoder, spoken):
    return [found.text for batch in spoken.batches for found in decoder(batch)]


def measure(data):
    """The ratio is the highest at any of the weights."""
    both = recognizer(data, "audio", "frontal")
    spoken = speech(data, both, "train", "heldout")
    singles = [recognizer(data, stream).decoder.hmm for stream in both.sources]
    models = {f"coupled, drift {USUAL_DRIFT}": coupled(singles, drift=USUAL_DRIFT), "two-stream": multi_stream(singles)}
    ratios = []
    for weights in WEIGHTS:
        rivals = {
            f"{name}, weights {weights}": partial(transcribe, replace(both.decoder, hmm=hmm, weights=weights), spoken)
            for name, hmm in models.items()
        }
        first, second = (spoken.errors(search()).wer for search in rivals.values())
        assert abs(first - second) <= SIMILAR_WER
        slower, faster = medians(rivals)
        ratios.append(slower / faster)
    return {"coupled_vs_two_stream": max(ratios)}
