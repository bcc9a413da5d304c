"""`avsr train`: train one recogniser."""

import argparse
import logging

from avsr_platform.commands.options import add_method_arguments, method_settings

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpus", metavar="MANIFEST", required=True)
    parser.add_argument("--streams", required=True, help="columns of the manifest, such as frontal or audio,frontal")
    parser.add_argument("--model", metavar="DIR", required=True, help="where the recogniser goes")
    parser.add_argument("--store", metavar="DIR", help="where to cache shards and models (default: nowhere)")
    add_method_arguments(parser, "best")


def run(options: argparse.Namespace) -> None:
    from avsr.archive import pack
    from avsr.recognizer import FILE
    from avsr_platform.store import Store
    from avsr_platform.training import train

    model = Store(options.model)
    streams = [stream.strip() for stream in options.streams.split(",") if stream.strip()]
    recognizer = train(
        options.corpus, streams, grammar=options.grammar, store=options.store, **method_settings(options)
    )
    model.write(FILE, pack(recognizer))
    logger.info(
        "The model is in %s%s", model.url(), f" (trained on {recognizer.origin} data)" * bool(recognizer.origin)
    )
