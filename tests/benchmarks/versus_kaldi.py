"""Training and decoding against Kaldi, with the same model and features, each tool at its narrowest good beam."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from avsr.hmm.forward_backward import WIDEST_BEAM
from avsr.hmm.network import compile_network
from avsr.hmm.viterbi import decode
from tests.benchmarks.corpus import baum_welch, check_means, recognizer, speech
from tests.benchmarks.kaldi import Kaldi
from tests.benchmarks.timing import medians

BEAMS = [round(10 * 1.25**step) for step in range(25)]
MIN_ACTIVE = (0, 20)
"""Kaldi's default of 20 keeps that many paths whatever the beam. Both are tried, and the faster counts."""
LOST_PER_FRAME = 0.01
"""The log-likelihood that a training beam may lose against the widest."""
SAME_WER = 0.5
"""In points."""


def narrowest(is_good, beams=BEAMS):
    return next(filter(is_good, beams))


def training(kaldi, hmm, spoken):
    kaldi.load(spoken)
    transcripts, frames = spoken.transcripts(hmm), sum(map(len, spoken.utterances()))

    def beam_for(likelihood):
        least = likelihood(WIDEST_BEAM) - LOST_PER_FRAME * frames
        assert np.isfinite(least)
        return narrowest(lambda beam: likelihood(beam) >= least, [min(beam, WIDEST_BEAM) for beam in BEAMS])

    theirs, ours = beam_for(kaldi.align), beam_for(lambda beam: baum_welch(hmm, transcripts, beam)[1].log_likelihood)
    peer, product, _ = medians(
        {
            f"Kaldi's pass over {len(spoken.texts)} utterances, beam {theirs}": partial(kaldi.train, theirs),
            f"our Baum-Welch pass, beam {ours}": partial(baum_welch, hmm, transcripts, ours),
            "at our default beam": partial(baum_welch, hmm, transcripts),
        }
    )
    check_means(*baum_welch(hmm, transcripts, ours), kaldi.updated_means().reshape(hmm.streams[0].means.shape))
    return peer / product


def decoding(kaldi, decoder, known, everything, tested):
    network = compile_network(decoder.hmm.topology, [decoder.grammar])

    def ours(spoken, **options):
        search = partial(decode, decoder.hmm, network, penalty=decoder.penalty, **options)
        return [found.text for batch in spoken.batches for found in search(batch)]

    unpruned = known.errors(ours(known, beam=np.inf)).errors

    def beam_for(search):
        return narrowest(lambda beam: known.errors(search(beam=beam)).errors <= unpruned)

    kaldi.load(known)
    rivals = {}
    for least in MIN_ACTIVE:
        beam = beam_for(partial(kaldi.decode, min_active=least))
        rivals[f"gmm-decode-faster, beam {beam}, min-active {least}"] = partial(kaldi.decode, beam, least)
    beam = beam_for(partial(ours, known))
    rivals[f"our decoding of the {len(everything.texts)} utterances, beam {beam}"] = partial(
        ours, everything, beam=beam
    )
    rivals["at our default beam"] = partial(ours, everything)
    kaldi.load(everything)
    *peers, product, _ = medians(rivals)
    rates = [tested.errors(search()[-len(tested.texts) :]).wer for search in rivals.values()]
    print("  Their test WERs are", ", ".join(f"{rate:.2f}" for rate in rates))
    assert np.ptp(rates) <= SAME_WER
    return min(peers) / product


def measure(data):
    """Each ratio is the lower of the audio model's and the video model's."""
    ratios = []
    for stream in ("audio", "frontal"):
        model = recognizer(data, stream)
        known, tested = speech(data, model, "train", "heldout"), speech(data, model, "test")
        everything = speech(data, model, "train", "heldout", "test")
        print(" {}: {} states, {} Gaussians, {} values".format(stream, *model.decoder.hmm.streams[0].means.shape))
        with tempfile.TemporaryDirectory() as folder:
            kaldi = Kaldi(Path(folder), model.decoder)
            train = training(kaldi, model.decoder.hmm, known)
            ratios.append((train, decoding(kaldi, model.decoder, known, everything, tested)))
    return dict(zip(("train_vs_kaldi", "decode_vs_kaldi"), np.min(ratios, axis=0).tolist(), strict=True))
