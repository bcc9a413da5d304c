from dataclasses import replace

import cv2
import numpy as np
import pytest

from avsr.corpus.synthetic.articulation import CONTROLS
from avsr.corpus.synthetic.camera import SIZE, WALL, film, find_camera
from avsr.corpus.synthetic.mesh import draw, join, sheet
from avsr.corpus.synthetic.performance import choose_talker, perform


def performance_of(seed, words=("five", "two")):
    random = np.random.default_rng(seed)
    return perform(choose_talker(random), words, random)


def frames(performance, camera):
    return np.array(list(film(performance, find_camera(camera), np.random.default_rng(0))))[..., :3]


def differs(first, second):
    """Which pixels, by more than rounding."""
    return np.abs(first.astype(int) - second).max(axis=-1) > 20


@pytest.fixture(scope="module")
def performance():
    return performance_of(0, ("five", "two", "six", "zero"))


@pytest.mark.parametrize("seed", range(8))
def test_the_stock_cascades_find_any_talker(seed):
    performance = performance_of(seed)
    for camera, name in (("frontal", "frontalface_alt2"), ("right", "profileface")):
        cascade = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_{name}.xml")
        for picture in frames(performance, camera)[::12]:
            mirrored = cv2.flip(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 1)
            assert len(cascade.detectMultiScale(mirrored, 1.1, 3, minSize=(80, 80))) == 1


@pytest.mark.parametrize(("camera", "ahead"), [("right", 1), ("left", -1)])
def test_rounded_lips_stand_out_the_way_the_nose_points(performance, camera, ahead):
    controls = np.zeros((2, len(CONTROLS)))
    controls[1, CONTROLS.index("rounding")] = 1
    still = replace(performance, controls=controls, sway=0 * performance.sway)
    relaxed, rounded = differs(frames(still, camera), np.array(WALL))
    rows, columns = np.nonzero(rounded & ~relaxed)
    assert len(rows) > 40
    assert ahead * (np.median(columns) - SIZE / 2) > 30


def test_the_turning_camera_sees_what_the_fixed_ones_see_but_for_the_turns(performance):
    turning = frames(performance, "turning")
    frontal, profile = (~differs(turning, frames(performance, view)).any(axis=(1, 2)) for view in ("frontal", "right"))
    assert frontal.mean() > 0.55
    assert profile.mean() > 0.15
    assert (~frontal & ~profile).sum() >= 6
    assert (performance.turn < 0.5).mean() == pytest.approx(0.7, abs=0.03)


def test_the_hand_hides_all_speech_for_part_of_the_utterance(performance):
    silent = replace(performance, controls=0 * performance.controls)
    moved = differs(frames(performance, "covered"), frames(silent, "covered"))[:, 122:138, 82:110].any(axis=(1, 2))
    assert not moved[performance.hand == 1].any()
    assert moved[performance.hand == 0].mean() > 0.8
    assert (performance.hand > 0.5).mean() == pytest.approx(1 / 3, abs=0.03)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_surface_is_drawn_without_gaps(order):
    x, y = np.meshgrid(np.linspace(1.5, 6.5, 4), np.linspace(-1.5, -6.5, 3))
    squares = [sheet(np.dstack([x, y, 0 * x + z]), np.full(3, 100.5 + z), np.zeros((1, 1, 1, 3))) for z in (0, 50)]
    image, depth = np.zeros((8, 8, 4), np.uint8), np.full((8, 8), -np.inf, np.float32)
    draw(join(squares[::order]), np.zeros(1), np.eye(3, 4) * (1, -1, 1, 0), np.array([0, 0, 1.0]), image, depth)
    assert np.array_equal(image[..., 0], np.pad(np.full((5, 5), 150), (2, 1)))
