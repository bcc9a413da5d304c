import numpy as np

from avsr.channels import Channel, StreamFeatures, Take
from avsr.features.affine import Affine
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


def test_each_frame_goes_through_its_own_views_regression():
    yaw = np.repeat([0, 90, 0], [3, 4, 3])
    from_profile = Channel((WINDOWED,), Affine.of(np.eye(3) / 10, np.zeros(3)))
    frames, presence = Channel((WINDOWED,), turns=((90, from_profile),))(take(np.where(yaw, 20, 1), yaw=yaw), TIMES)
    np.testing.assert_allclose(frames, np.tile(np.where(yaw, 2, 1)[:, None], 3), atol=1e-5)
    assert presence.all()
