"""avsr export: write features, labels or a model for HTK or Kaldi."""

import argparse
from pathlib import Path

from avsr.corpus.manifest import Corpus, read_manifest
from avsr.errors import AvsrError
from avsr.export import Features, export_htk, export_kaldi, export_model
from avsr.recognizer import Recognizer

WRITERS = {"htk": export_htk, "kaldi": export_kaldi}
DEFAULT_RATE = 100
MAX_RATE = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=WRITERS)
    parser.add_argument("-o", "--out", metavar="DIR", type=Path, required=True)
    parser.add_argument("--corpus", metavar="MANIFEST", help="write its features and labels")
    parser.add_argument("--model", metavar="DIR", help="write it (htk only), and the features as it sees them")
    parser.add_argument("--stream", metavar="NAME", help="with no model: which column (default: the first)")
    parser.add_argument(
        "--rate", metavar="HZ", type=float, help=f"with no model: frames a second (default: {DEFAULT_RATE})"
    )


def run(options: argparse.Namespace) -> None:
    if not options.corpus and not (options.model and options.format == "htk"):
        raise AvsrError("give --corpus for features and labels, or `htk --model` for a model")
    if options.model and (options.stream or options.rate is not None):
        raise AvsrError("a model decides its own streams and rate; leave out --stream and --rate")
    recognizer = Recognizer.load(options.model) if options.model else None
    if recognizer and options.format == "htk":
        export_model(recognizer, options.out)
        print(
            f"{options.out}: hmmdefs, hmmlist, dict"
            + f" (trained on {recognizer.origin} data)" * bool(recognizer.origin)
        )
    if options.corpus:
        corpus = read_manifest(options.corpus)
        features = Features.of_model(recognizer) if recognizer else _stream(corpus, options)
        if absent := features.sources.keys() - corpus.streams.keys():
            raise AvsrError(
                f'{corpus.path} has no stream "{min(absent)}"; it has {", ".join(corpus.streams) or "none"}'
            )
        written = WRITERS[options.format](corpus, features, options.out)
        if not written:
            raise AvsrError(f"no utterance of {corpus.path} could be read; `avsr check` says why")
        print(f"{options.out}: {' and '.join(features.sources)} of {written} of {len(corpus.utterances)} utterances")


def _stream(corpus: Corpus, options: argparse.Namespace) -> Features:
    name = (options.stream or next(iter(corpus.streams), "audio")).lower()
    rate = DEFAULT_RATE if options.rate is None else options.rate
    if not 1 <= rate <= MAX_RATE:
        raise AvsrError(f"--rate is {rate:g}; it must be from 1 to {MAX_RATE} frames a second")
    return Features.of_stream(name, corpus.streams.get(name, ""), rate)
