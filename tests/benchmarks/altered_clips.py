"""WER on GRID's held-out clips, altered in the ways that real files are. Run on demand:

    python -m tests.benchmarks.altered_clips GRID_MANIFEST MODEL [KIND...]

MODEL comes from `avsr train`. The alterations are those of the picture or of the sound, whichever it reads.
The exit status is 1 if any kind is more than 3 points worse than the clean clips.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from avsr.corpus.manifest import read_manifest
from avsr.errors import ClipError
from avsr.recognizer import Recognizer
from avsr.scoring.errors import count_errors
from tests.support.footage import ALTERATIONS, SOUND_ALTERATIONS, Footage

ALLOWED_POINTS = 3


def words_in(path, recognizer):
    try:
        return recognizer.transcribe(path).words
    except ClipError as error:
        tqdm.write(str(error))
        return ()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest")
    parser.add_argument("model")
    parser.add_argument("kinds", nargs="*")
    options = parser.parse_args()
    recognizer, utterances = Recognizer.load(options.model), read_manifest(options.manifest).split("heldout")
    alterations = SOUND_ALTERATIONS if "audio" in recognizer.sources else {}
    alterations = alterations | (ALTERATIONS if "frontal" in recognizer.sources else {})
    hypotheses = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for utterance in tqdm(utterances, disable=None):
            hypotheses["clean"].append(words_in(utterance.media["frontal"], recognizer))
            footage = Footage.read(utterance.media["frontal"])
            for kind in options.kinds or alterations:
                hypotheses[kind].append(words_in(alterations[kind](footage).write(Path(folder, kind)), recognizer))
    wers = {kind: count_errors([one.words for one in utterances], found).wer for kind, found in hypotheses.items()}
    for kind, wer in wers.items():
        print(f"{kind:<30}{wer:6.1f}{wer - wers['clean']:+6.1f}")
    return max(wers.values()) > wers["clean"] + ALLOWED_POINTS


if __name__ == "__main__":
    raise SystemExit(main())
