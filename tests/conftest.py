import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import avsr_platform  # noqa: F401  (silences every library before a test imports it)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real speech and reference outputs."""
    if not os.environ.get("AVSR_TEST_DATA"):
        pytest.skip("AVSR_TEST_DATA is not set")
    return Path(os.environ["AVSR_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def program():
    """Find an outside program. Without it a test is skipped, unless AVSR_TEST_PROGRAMS=required."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            stop = pytest.fail if os.environ.get("AVSR_TEST_PROGRAMS") == "required" else pytest.skip
            stop(f"{name} is not on the PATH")
        return path

    return find


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory):
    """The manifest of a small synthetic corpus, which no test may change."""
    from avsr.corpus.synthetic.generator import generate

    return generate(tmp_path_factory.mktemp("small") / "corpus", talkers=2, utterances=48)
