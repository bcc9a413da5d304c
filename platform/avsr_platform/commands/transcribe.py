"""`avsr transcribe`: recognise the words in recordings."""

import argparse
import logging
import math

from avsr.errors import AvsrError, ClipError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="each gives the sound and the first view")
    parser.add_argument("--model", metavar="DIR", required=True, help="a model folder, or an MLflow runs:/ address")
    parser.add_argument("--corpus", metavar="MANIFEST", help="transcribe a manifest's rows instead of files")
    parser.add_argument("--split", choices=("train", "heldout", "test"), help="only the rows of this split")
    parser.add_argument(
        "--snr", type=float, metavar="DB", help="for the paper recipe: use the weights chosen for this SNR"
    )
    parser.add_argument("--adapt", action="store_true", help="adapt to each speaker; files count as one speaker's")
    layout = parser.add_mutually_exclusive_group()
    layout.add_argument("--times", action="store_true", help="print a CTM line with times for each word")
    layout.add_argument("--trn", action="store_true", help="print sclite's trn lines")
    parser.add_argument(
        "--out", metavar="DIR", default="out", help="the sweep that a runs:/ address is in (default: out)"
    )


def run(options: argparse.Namespace) -> int:
    from avsr.corpus.manifest import read_manifest
    from avsr.formats.transcripts import ctm_line, trn_line
    from avsr.recognizer import Media
    from avsr.transcription import transcribe_all
    from avsr_platform.models import load_model

    if bool(options.files) == bool(options.corpus):
        raise AvsrError("give either files or --corpus MANIFEST")
    if options.snr is not None and math.isnan(options.snr):
        raise AvsrError("--snr must be a number of decibels")
    recognizer = load_model(options.model, out=options.out)
    if recognizer.origin:
        logger.info("This model was trained on %s data.", recognizer.origin)
    if options.snr is not None and recognizer.decoder.reliability:
        logger.info("This model weighs its streams frame by frame, and does not need --snr.")
    utterances: list[tuple[str, str, Media]] = [(file, "", file) for file in options.files]
    if options.corpus:
        corpus = read_manifest(options.corpus)
        if corpus.streams.keys().isdisjoint(recognizer.sources):
            raise AvsrError(f"{corpus.path} has no column for the model's {' or '.join(recognizer.sources)}")
        utterances = [
            (row.id, row.speaker, row.media) for row in corpus.utterances if options.split in (None, row.split)
        ]

    failures = 0
    found = transcribe_all(
        recognizer, [utterance[1:] for utterance in utterances], snr_db=options.snr, adapt=options.adapt
    )
    for transcript, (name, _, _) in zip(found, utterances, strict=True):
        if isinstance(transcript, ClipError):
            logger.error("avsr transcribe: %s", transcript)
            failures += 1
        elif options.times:
            for word, span in zip(transcript.words, transcript.times, strict=True):
                print(ctm_line(name, word, *span))
        else:
            print(trn_line(name, transcript.words) if options.trn else f"{name}\t{transcript}")
    if failures:
        logger.error("%d of %d could not be transcribed", failures, len(utterances))
    return int(failures > 0)
