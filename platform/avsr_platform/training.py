"""Train one recogniser, on this machine's threads, with no Ray and no MLflow."""

import tempfile
from collections.abc import Sequence
from typing import Any

from avsr.corpus.manifest import read_manifest
from avsr.files import Location
from avsr.recognizer import Recognizer
from avsr_platform.experiments.file import make_experiment
from avsr_platform.experiments.keys import EXPERIMENT, SETTINGS, spelled
from avsr_platform.preparation import note_too_short, prepare
from avsr_platform.search import search_here
from avsr_platform.store import Store
from avsr_platform.winner import build_recognizer

SNRS = [-5, 0, 5, 10, 15, 20, 25, 30]
"""Stream weights are chosen in white noise at each of these, in dB."""


def train(
    corpus: Location,
    streams: Sequence[str],
    *,
    grammar: Location | None = None,
    store: Location | None = None,
    **settings: Any,
) -> Recognizer:
    """Train on the manifest's train rows, and choose stream weights on its heldout rows. Test rows are not opened.

    `settings` are the keys of an experiment file, such as `P=30` or `recipe="paper"`. Sound and pictures together
    make a coupled HMM. With a `store`, features and models are cached there.
    """
    manifest = read_manifest(corpus)
    kinds = {manifest.streams.get(stream.lower()) for stream in streams}
    settings = {"train": "&".join(streams), "recipe": "best"} | spelled(settings, EXPERIMENT, SETTINGS)
    table: dict[str, Any] = {}
    if "audio" in kinds and len(kinds) > 1:
        table["fusion"] = "coupled"
        if str(settings["recipe"]).lower() == "paper":
            table |= {"equalise": True, "snr_db": ["clean", *SNRS]}
    experiment = make_experiment("train", table | settings)
    with tempfile.TemporaryDirectory(prefix="avsr-") as scratch:
        prepared = prepare(experiment, manifest, grammar, Store(store or scratch), cluster=None, tested=False)
        search_here(prepared.searches, prepared.lab)
        recognizer = build_recognizer(prepared, lambda: prepared.lab, prepared.searches)
    note_too_short(recognizer.too_short)
    return recognizer
