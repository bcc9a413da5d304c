import json

import cv2
import numpy as np
import pytest

from avsr.corpus.synthetic.generator import write_clip
from avsr.tracking.sheet import YELLOW
from avsr_platform.cli import main
from tests.support.footage import Footage, blank_start


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    return blank_start(Footage.read(write_clip(folder / "whole.mp4", ["one", "two"]))).write(folder / "clip")


def test_json_has_a_centre_or_null_for_each_frame(clip, capsys):
    assert main(["track", clip, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["file"], record["view"], record["origin"]) == (clip, "frontal", "synthetic")
    assert len(record["centres"]) == len(record["confidence"]) == record["frames"]
    assert record["centres"][0] is None
    assert record["centres"][-1] == pytest.approx([96, 128], abs=12)


def test_a_bad_file_is_named_and_the_rest_are_tracked(clip, capsys):
    assert main(["track", "absent.mp4", clip]) == 1
    output = capsys.readouterr()
    assert '"absent.mp4" does not exist' in output.err
    assert output.out.startswith(f"{clip}\tfrontal, viola-jones")


@pytest.mark.parametrize("contours", [[], ["--contours"]])
def test_the_sheet_shows_contours_on_request(clip, contours, tmp_path):
    sheet = tmp_path / "new" / "sheet.png"
    assert main(["track", clip, clip, "--sheet", str(sheet), *contours]) == 0
    yellow = np.abs(cv2.imread(str(sheet)) - np.array(YELLOW)).max(axis=2) < 40
    assert yellow.any() == bool(contours)


def test_the_sheet_never_overwrites_a_recording(clip, capsys):
    assert main(["track", "--sheet", clip, clip]) == 1
    assert "must name a .png file" in capsys.readouterr().err
