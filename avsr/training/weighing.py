"""Fit the rule for stream weights, on utterances in random noise.

What the system makes of them clean stands for the truth, so no transcript is read.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product, starmap

import numpy as np

from avsr.arrays import Floats
from avsr.blocks import Blocks
from avsr.channels import Framing, Take
from avsr.decoder import Decoder
from avsr.features.noise import Noise, add_noise
from avsr.front_end import sound_recording
from avsr.fusion.reliability import Evidence, Reliability, fit_coefficients
from avsr.fusion.snr import fit_snr_estimator, snr_examples
from avsr.recording import Source
from avsr.training.degradation import SWINGS

UTTERANCES = 80
SNR_DB = (-15, 25)
SWING_DB = 25
SNR_COPIES = 12
EVIDENCE_COPIES = 4
EVIDENCE_FRAMES = 40
"""Of speech, from each noisy copy of each utterance."""


@dataclass(frozen=True)
class Weighing:
    decoder: Decoder
    framing: Framing
    sources: Mapping[str, Source]
    """Of the decoder's streams, in order."""
    noises: Sequence[Noise]
    """Empty if none of them is sound."""

    def fit(self, takes: Blocks[list[Take]], ids: Sequence[str]) -> Reliability:
        chosen = frozenset(ids[:: -(-len(ids) // UTTERANCES)])
        takes = takes.map(lambda block: [take for take in block if take.id in chosen])
        (snr,) = takes.map(self._snr_examples).gathered([fit_snr_estimator]) if self.noises else (None,)
        rule = Reliability(self.framing.rate, tuple(source.kind == "audio" for source in self.sources.values()), snr)
        (coefficients,) = takes.map(lambda block: self._evidence(rule, block)).gathered([fit_coefficients])
        return replace(rule, coefficients=coefficients)

    def _noisy(self, take: Take, copy: int) -> tuple[Take, Floats]:
        """With the dB that its SNR goes through. They go lower than in training, since that is where weights matter."""
        random = np.random.default_rng([zlib.crc32(take.id.encode()), copy])
        snrs = random.uniform(*SNR_DB) + random.uniform(-SWING_DB, SWING_DB) * SWINGS
        recordings = dict(take.recordings)
        for stream in self._sounds(take):
            noise, seed = self.noises[copy % len(self.noises)], int(random.integers(2**32))
            recordings[stream] = sound_recording(add_noise(recordings[stream].samples, noise, snrs.tolist(), seed=seed))
        return replace(take, recordings=recordings), snrs

    def _sounds(self, take: Take) -> list[str]:
        return [stream for stream in take.recordings if self.sources[stream].kind == "audio"]

    def _snr_examples(self, takes: list[Take]) -> list[Floats]:
        examples = []
        for take, snrs in starmap(self._noisy, product(takes, range(SNR_COPIES))):
            frames = dict(zip(self.sources, self.decoder.streams(self.framing.batch([take]).features), strict=True))
            examples += [snr_examples(frames[stream], self.framing.rate, snrs) for stream in self._sounds(take)]
        return examples

    def _evidence(self, rule: Reliability, takes: list[Take]) -> list[Evidence]:
        if not takes:
            return []
        batch, found = self.framing.batch(takes), []
        labels = self.decoder.densities(batch)[:, 0]
        usable = self.decoder.is_speech(labels) & batch.presence.all(axis=1)
        for copy in range(EVIDENCE_COPIES if self.noises else 1):
            noisy = self.framing.batch([self._noisy(take, SNR_COPIES + copy)[0] for take in takes])
            evidence = self.decoder.evidence(rule, noisy, self.decoder.encoded(noisy))
            for (cues, scores), start, end in zip(evidence, batch.bounds, batch.bounds[1:], strict=False):
                frames = np.flatnonzero(usable[start:end])
                frames = frames[:: max(1, len(frames) // EVIDENCE_FRAMES)]
                tables = np.stack([table[frames] for table in scores], 1)
                found.append(Evidence(cues[frames], tables, labels[start + frames]))
        return found
