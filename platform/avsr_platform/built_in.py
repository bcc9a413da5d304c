"""The built-in synthetic corpus, generated into a store the first time that a sweep asks for it."""

import logging
import tempfile
from pathlib import Path

from avsr.corpus.synthetic.generator import VERSION, generate
from avsr_platform.store import Store

logger = logging.getLogger(__name__)

FOLDER = f"synthetic-corpus-{VERSION}"
MANIFEST = f"{FOLDER}/corpus.csv"


def built_in_corpus(store: Store) -> str:
    """The manifest's address. It is stored last, so a corpus that has one is whole."""
    if not store.exists(MANIFEST):
        logger.info("No corpus was named, so the built-in synthetic one goes into %s", store.url(FOLDER))
        with tempfile.TemporaryDirectory(prefix="avsr-") as scratch:
            manifest = generate(scratch)
            for file in sorted(Path(scratch).rglob("*.*"), key=manifest.samefile):
                store.write(f"{FOLDER}/{file.relative_to(scratch).as_posix()}", file.read_bytes())
    return store.url(MANIFEST)
