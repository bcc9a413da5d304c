"""Error rates on real recordings that were not trained on."""

import pytest

from avsr.corpus.manifest import read_manifest
from avsr.scoring.errors import count_errors
from avsr.transcription import transcribe_all
from avsr_platform.training import train
from tests.support.digits import PAUSES, join_digits


def wer(recognizer, manifest, split):
    rows = read_manifest(manifest).split(split)
    found = transcribe_all(recognizer, [(row.speaker, row.media) for row in rows])
    return count_errors([row.words for row in rows], [transcript.words for transcript in found]).wer


@pytest.mark.parametrize("pauses", PAUSES)
def test_digit_strings_decode_in_a_free_loop_with_the_papers_models(data, tmp_path, pauses):
    manifest = join_digits(data / "fsdd", tmp_path, {"train": range(5, 20), "test": range(5)}, pauses)
    recognizer = train(manifest, ["audio"], recipe="paper")
    assert recognizer.decoder.hmm.streams[0].means.shape == (10 * 9 + 3, 7, 40)
    assert wer(recognizer, manifest, "test") <= 3


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.mark.parametrize(
    ("stream", "recipe", "most"), [("frontal", "paper", 10), ("frontal", "best", 7), ("audio", "paper", 2)]
)
def test_grid(data, store, stream, recipe, most):
    """On the held-out split, so that no change is ever judged by the test split."""
    manifest = data / "grid/corpus.csv"
    assert wer(train(manifest, [stream], grammar="grid", store=store, recipe=recipe), manifest, "heldout") <= most
