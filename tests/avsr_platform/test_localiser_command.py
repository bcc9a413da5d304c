"""A camera that the stock detector does not suit: one that gives negatives. The frames are synthetic, and their points
are model-labelled, by Viola-Jones on the positives."""

import json
import shutil

import cv2
import numpy as np
import pytest

from avsr.errors import AvsrError
from avsr.tracking.detectors.choice import find_view, load_detector
from avsr.tracking.detectors.viola_jones import ViolaJones
from avsr_platform.cli import main
from tests.support.faces import points_of, portrait, write_annotations


def annotate(folder, views, talkers):
    rows = []
    for view in views:
        for talker in talkers:
            picture = portrait(view, talker, seed=talker)
            points = points_of(ViolaJones().detect(picture, view)[0])
            if view != "frontal":
                points["chin"] = points["mouth_corner"] + 0.6j * abs(points["mouth_corner"] - points["eye"])
            cv2.imwrite(str(folder / f"{view}{talker}.png"), 255 - picture)
            rows.append((f"{view}{talker}.png", view, points))
    return write_annotations(folder / "points.csv", rows)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("train")
    path = folder / "negative.npz"
    assert main(["localiser", "train", annotate(folder, ["frontal", "left"], range(10)), "-o", str(path)]) == 0
    return path


def altered(trained, path, change):
    with path.open("wb") as file:
        np.savez(file, **change(dict(np.load(trained))))
    return str(path)


def test_it_finds_new_talkers_where_the_stock_detector_fails(trained, tmp_path, capsys):
    annotations = annotate(tmp_path, ["frontal", "right"], range(10, 14))
    tables = []
    for detector in (str(trained), "viola-jones"):
        assert main(["localiser", "test", annotations, "--detector", detector, "--json"]) == 0
        tables.append(json.loads(capsys.readouterr().out.splitlines()[-1]))
    ours, stock = tables
    for view in ("frontal", "profile"):
        assert ours[view]["faces"] == 100
        assert np.mean(list(ours[view]["points"].values())) >= 80
        assert stock[view]["points"]["mouth_centre"] in (0, None)


def test_the_tables_are_printed(trained, capsys):
    assert main(["localiser", "test", str(trained.with_name("points.csv")), "--detector", str(trained)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "Table 2: negative.npz on 10 profile frames, % within 10% of nose to chin" in lines
    assert "mouth_corner 100.0" in lines


@pytest.mark.parametrize("view", ["frontal", "right", "left"])
def test_the_tracker_uses_it_and_it_tells_the_view(trained, view, tmp_path, capsys):
    picture = portrait(view, 10, seed=10)
    cv2.imwrite(str(tmp_path / "a.png"), 255 - picture)
    assert main(["track", str(tmp_path / "a.png"), "--view", "auto", "--detector", str(trained), "--json"]) == 0
    track = json.loads(capsys.readouterr().out)
    assert track["view"] == view
    assert track["centres"][0] == pytest.approx(ViolaJones().detect(picture, view)[0].points["mouth_centre"], abs=5)


def test_a_blank_picture_has_no_face(trained):
    assert find_view(np.full((100, 150, 3), 120, np.uint8), str(trained)) is None


def test_the_key_follows_the_content_and_not_the_name(trained, tmp_path):
    key = load_detector(str(trained), "left").key
    path = shutil.copy(trained, tmp_path / "copy")
    assert load_detector(str(path), "left").key == key
    altered(trained, path, lambda arrays: arrays | {"right.cascade.floors": arrays["right.cascade.floors"] - 1})
    assert load_detector(str(path), "left").key != key


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays: arrays | {"localiser_format": 99}, "has format 99"),
        (lambda arrays: {"weights": np.zeros(3)}, "is not a localiser"),
        (lambda arrays: arrays | {"right.names": np.array([{}])}, "is damaged"),
        (lambda arrays: arrays | {"right.cascade.features": 9 * arrays["right.cascade.features"]}, "is damaged"),
        (lambda arrays: arrays | {"right.cascade.leaves": arrays["right.cascade.leaves"][1:]}, "is damaged"),
        (lambda arrays: {name: array for name, array in arrays.items() if "right" not in name}, "train it on left"),
    ],
)
def test_a_file_that_cannot_serve_is_refused(trained, tmp_path, change, message):
    with pytest.raises(AvsrError, match=message):
        load_detector(altered(trained, tmp_path / "bad.npz", change), "left")


def test_a_truncated_file_is_refused(trained, tmp_path):
    (tmp_path / "cut.npz").write_bytes(trained.read_bytes()[:5000])
    with pytest.raises(AvsrError, match="is damaged"):
        load_detector(str(tmp_path / "cut.npz"), "frontal")


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("new.npz", "marked in 2 frontal frames"),
        ("points.csv", "is not a localiser"),
        ("no/new.npz", "not a local folder"),
    ],
)
def test_training_refuses_before_it_starts(tmp_path, out, message, capsys):
    assert main(["localiser", "train", annotate(tmp_path, ["frontal"], range(2)), "-o", str(tmp_path / out)]) == 1
    assert message in capsys.readouterr().err
