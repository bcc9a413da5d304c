"""One of our models in Kaldi's hands. Each word or pause is a Kaldi phone, and Kaldi's own tools build the graphs."""

import os
import re
import subprocess

import kaldiio
import numpy as np

from avsr.hmm.model import PAUSE, SILENCE
from avsr.hmm.network import transcript

UNSCALED = ("--transition-scale=1", "--self-loop-scale=1")
RETRY = 4
"""An alignment that fails is tried again with a beam this many times as wide, as in Kaldi's recipes."""


class Kaldi:
    """Everything but the work that is timed is done beforehand, and kept in `folder` in binary."""

    def __init__(self, folder, decoder):
        self.folder, self.names = folder, decoder.hmm.topology.names
        units = list(decoder.hmm.topology.units().values())
        (folder / "tree").write_text(_tree(units))
        self._run("gmm-copy", "-", "model", text=_transitions(units) + _mixtures(decoder.hmm.streams[0]))
        phones = "".join(f"0 0 {phone} {phone}\n" for phone in range(1, len(units) + 1))
        self._run("fstcompile", "-", "L.fst", text=phones + "0\n")
        self._run("fstcompile", "-", "G.fst", text=self._acceptor(decoder.grammar, decoder.penalty))
        self._run("compile-graph", *UNSCALED, "tree", "model", "L.fst", "G.fst", "HCLG.fst")

    def load(self, speech):
        """Write the features, and compile the transcripts' graphs."""
        self.keys = [f"u{index:06}" for index in range(len(speech.texts))]
        kaldiio.save_ark(str(self.folder / "features"), dict(zip(self.keys, speech.utterances(), strict=True)))
        acceptors = (self._acceptor(transcript(words), 0) for words in speech.texts)
        text = "".join(f"{key} \n{acceptor}\n" for key, acceptor in zip(self.keys, acceptors, strict=True))
        self._run("compile-train-graphs-fsts", "tree", "model", "L.fst", "ark:-", "ark:graphs", text=text)

    def decode(self, beam, min_active):
        options = "--acoustic-scale=1", f"--beam={beam}", f"--min-active={min_active}"
        self._run("gmm-decode-faster", *options, "model", "HCLG.fst", "ark:features", "ark,t:words")
        lines = map(str.split, (self.folder / "words").read_text().splitlines())
        found = {key: [self.names[int(phone) - 1] for phone in phones] for key, *phones in lines}
        return [tuple(word for word in found.get(key, ()) if word not in (SILENCE, PAUSE)) for key in self.keys]

    def align(self, beam):
        """The log-likelihood of the alignments, or minus infinity if an utterance has none."""
        options = *UNSCALED, "--acoustic-scale=1", f"--beam={beam}", f"--retry-beam={RETRY * beam}"
        self._run("gmm-align-compiled", *options, "model", "ark:graphs", "ark:features", "ark:paths", "ark,t:costs")
        costs = (self.folder / "costs").read_text().split()[1::2]
        return sum(map(float, costs)) if len(costs) == len(self.keys) else -np.inf

    def train(self, beam):
        self.align(beam)
        self._run("gmm-acc-stats-ali", "model", "ark:features", "ark:paths", "statistics")
        self._run("gmm-est", "--remove-low-count-gaussians=false", "model", "statistics", "updated")

    def updated_means(self):
        """Those of every Gaussian after `train`, end to end."""
        text = self._run("gmm-copy", "--binary=false", "updated", "-")
        scaled, precisions = (
            np.array(" ".join(re.findall(rf"<{tag}>\s+\[([^]]*)", text)).split(), float)
            for tag in ("MEANS_INVVARS", "INV_VARS")
        )
        return scaled / precisions

    def _acceptor(self, grammar, penalty):
        """The grammar with our optional pauses: its state q is 2q before a pause, and 2q + 1 after."""
        between = {arc[0] for arc in grammar.arcs} & {arc[1] for arc in grammar.arcs}
        pauses = ((SILENCE, {0, *grammar.finals}), (PAUSE, between))
        arcs = [(2 * state, 2 * state + 1, pause, 0) for pause, states in pauses for state in states]
        arcs += [(2 * a + side, 2 * b, word, penalty) for a, b, word in grammar.arcs for side in (0, 1)]
        phones = {name: phone for phone, name in enumerate(self.names, 1)}
        lines = [f"{a} {b} {phones[name]} {phones[name]} {cost}\n" for a, b, name, cost in sorted(arcs)]
        return "".join(lines + [f"{2 * state + side}\n" for state in grammar.finals for side in (0, 1)])

    def _run(self, *command, text=""):
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, input=text, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout


def _numbers(values):
    return "[ " + "\n".join(" ".join(map(repr, row)) for row in np.atleast_2d(values).tolist()) + " ]\n"


def _tree(units):
    leaves = (" ".join(f"CE {density}" for density in unit.densities[:, 0]) for unit in units)
    phones = " ".join(f"TE -1 {len(unit.densities)} ( {own} )" for unit, own in zip(units, leaves, strict=True))
    return f"ContextDependency 1 0 ToPdf TE 0 {len(units) + 1} ( NULL {phones} ) EndContextDependency\n"


def _transitions(units):
    topology, triples, probabilities = "", [], [1.0]
    for phone, unit in enumerate(units, 1):
        topology += f"<TopologyEntry> <ForPhones> {phone} </ForPhones>\n"
        for state, row in enumerate(unit.transitions):
            arcs = " ".join(f"<Transition> {target} {row[target]}" for target in np.flatnonzero(row))
            topology += f"<State> {state} <PdfClass> {state} {arcs} </State>\n"
            triples.append(f"{phone} {state} {unit.densities[state, 0]}\n")
            probabilities += row[row > 0].tolist()
        topology += f"<State> {len(unit.densities)} </State> </TopologyEntry>\n"
    return (
        f"<TransitionModel> <Topology>\n{topology}</Topology> <Triples> {len(triples)}\n{''.join(triples)}</Triples> "
        f"<LogProbs> {_numbers(np.log(probabilities))}</LogProbs> </TransitionModel>\n"
    )


def _mixtures(mixtures):
    text = f"<DIMENSION> {mixtures.dims} <NUMPDFS> {len(mixtures.weights)}\n"
    for weights, means, variances in zip(mixtures.weights, mixtures.means, mixtures.variances, strict=True):
        text += f"<DiagGMM> <WEIGHTS> {_numbers(weights)}<MEANS_INVVARS> {_numbers(means / variances)}"
        text += f"<INV_VARS> {_numbers(1 / variances)}</DiagGMM>\n"
    return text
