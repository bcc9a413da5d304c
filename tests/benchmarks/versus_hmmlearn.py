"""A training pass against hmmlearn's. It cannot join words, so it is given them cut out by our alignment."""

from collections import defaultdict

import numpy as np

from avsr.hmm.convert import to_hmmlearn
from avsr.hmm.viterbi import decode
from tests.benchmarks.corpus import baum_welch, check_means, recognizer, speech
from tests.benchmarks.timing import medians


def cut_out(hmm, transcripts):
    """Each word's frames end to end, and their lengths. Pauses are left out, in hmmlearn's favour."""
    pieces = defaultdict(list)
    for network, batch in transcripts:
        for first, found in zip(batch.bounds, decode(hmm, network, batch), strict=False):
            for word in found.words:
                pieces[word.text].append(batch.features[first + word.start : first + word.end])
    return {word: (np.concatenate(own, dtype=float), list(map(len, own))) for word, own in pieces.items()}


def measure(data):
    model = recognizer(data, "audio")
    hmm, spoken = model.decoder.hmm, speech(data, model, "train", "heldout")
    transcripts = spoken.transcripts(hmm)
    words, fitted = cut_out(hmm, transcripts), {}

    def their_pass():
        """The steps of `fit`, without the k-means that it runs even when told to initialise nothing."""
        fitted.update(to_hmmlearn(hmm))
        for word, (frames, lengths) in words.items():
            fitted[word]._check()
            fitted[word]._do_mstep(fitted[word]._do_estep(frames, lengths)[0])

    peer, product = medians(
        {
            f"hmmlearn's pass over the words of {len(spoken.texts)} utterances": their_pass,
            "our Baum-Welch pass over the whole utterances": lambda: baum_welch(hmm, transcripts),
        },
        repeats=3,
    )
    units = hmm.topology.units()
    densities = np.concatenate([units[word].densities[:, 0] for word in words])
    check_means(*baum_welch(hmm, transcripts), np.concatenate([fitted[word].means_ for word in words]), densities)
    return {"train_vs_hmmlearn": peer / product}
