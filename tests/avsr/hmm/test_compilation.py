"""Compiling a kernel takes seconds, so it must happen once per installation."""

import subprocess
import sys
from dataclasses import replace

import numpy as np

from avsr.hmm import emissions, forward_backward, mixtures, network, viterbi
from avsr.hmm.baum_welch import accumulate
from tests.support.models import random_hmm

KERNELS = (
    emissions._fill,
    forward_backward._each_utterance,
    mixtures._accumulate,
    network._count_remaining,
    viterbi._search,
)


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def use_every_kernel(variety, beam):
    rng = np.random.default_rng(0)
    hmm = random_hmm(rng, {"a": 2})
    hmm = replace(hmm, streams=(mixtures.Mixtures(*map(variety, vars(hmm.streams[0]).values())),))
    states = network.Network(*map(variety, network.compile_network(hmm.topology, [network.transcript("a")])))
    batch = emissions.Batch(*map(variety, vars(emissions.Batch.of([rng.normal(size=(9, 3))])).values()))
    emissions.log_likelihoods(hmm.streams[0], batch.features)
    viterbi.decode(hmm, states, batch, beam=beam)
    viterbi.align(hmm, states, batch, beam=beam)
    accumulate(hmm, batch, forward_backward.forward_backward(hmm, states, batch, beam=beam))


def test_each_kernel_has_one_signature_whatever_kind_of_array_it_is_given():
    use_every_kernel(np.array, 100.0)
    use_every_kernel(read_only, 100)
    use_every_kernel(lambda array: np.asfortranarray(array, float if array.dtype.kind == "f" else int), 100)
    assert [len(kernel.signatures) for kernel in KERNELS] == [1] * len(KERNELS)


def test_a_new_process_compiles_nothing(request):
    use_every_kernel(np.array, 100.0)
    program = (
        f"from {__name__} import *\n"
        "use_every_kernel(read_only, 100.0)\n"
        "print(sum(len(kernel.stats.cache_misses) for kernel in KERNELS))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=request.config.rootpath, text=True) == "0\n"
