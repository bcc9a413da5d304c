from dataclasses import replace

import numpy as np

from avsr.channels import Channel, StreamFeatures, Take
from avsr.features.affine import Affine
from avsr.fusion.turns import LOOKS, Turns
from avsr.neural.regressor import Regressor
from avsr.recording import Recording, Source

TIMES = np.arange(10) / 25
WINDOWED = StreamFeatures("frontal", Source("frontal"), 25, 1, window=1)


def take(values, **fields):
    fields = {"confidence": np.ones(10)} | fields
    return Take({"frontal": Recording(TIMES, np.array(values, np.float32)[:, None], **fields)})


def test_a_hidden_frame_is_absent_and_spoils_no_window():
    seen = np.arange(10) != 4
    frames, presence = Channel((WINDOWED,))(take(np.where(seen, np.arange(10), 99), confidence=seen * 1.0), TIMES)
    np.testing.assert_allclose(frames[1:-1], np.arange(1, 9)[:, None] + [-1, 0, 1], atol=1e-5)
    np.testing.assert_array_equal(presence, seen)


def test_turned_frames_are_regressed_from_their_pictures_and_windows_run_across_the_turn():
    yaw = np.array([0, 0, 0, 45, 90, 90, -90, 30, 0, 0])
    own, levels = yaw == 0, np.array([9, 9, 9, 1, 2, 3, 4, 0, 9, 9], np.uint8)
    brightness = Regressor((Affine.of(np.eye(100 + LOOKS, 1) / 32, np.zeros(1)),))
    features = replace(WINDOWED, static=Affine.of(np.eye(1), np.zeros(1)), turns=Turns(0, brightness))
    rois = np.tile(levels[:, None, None], (32, 32))
    turned = take(np.where(own, [-1, 0, 1, 0, 0, 0, 0, 0, 1, -1], 99), yaw=yaw, rois=rois, confidence=yaw % 90 == 0)
    frames, presence = Channel((features,))(turned, TIMES)
    np.testing.assert_array_equal(presence, levels > 0)
    expected = np.array([-1, 0, 1, 1, 2, 3, 4, 2.5, 1, -1]) - 10 / 9
    np.testing.assert_allclose(frames[1:-1], np.lib.stride_tricks.sliding_window_view(expected, 3), atol=1e-4)
