from functools import cache

import pytest

from avsr.corpus.synthetic.generator import write_clip
from avsr.tracking.tracker import track_mouth
from tests.support.footage import Footage


@pytest.fixture(scope="package")
def film(tmp_path_factory):
    """The path of a generated clip. Cameras are synchronous."""

    @cache
    def write(camera="frontal", words=("one", "two", "six"), talker=0):
        return write_clip(tmp_path_factory.mktemp("film") / "clip.mp4", words, camera=camera, talker=talker)

    return write


@pytest.fixture(scope="package")
def footage(film):
    return Footage.read(film())


@pytest.fixture(scope="package")
def clean(film):
    return track_mouth(film(), view="frontal")
