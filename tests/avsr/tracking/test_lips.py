import cv2
import numpy as np

from avsr.tracking.lips import OUTER, trace_lips


def drawn_mouth(half_width, opening):
    """A ROI with lips 3 pixels thick above and 4 below, and a jaw that drops by `opening`."""
    picture = np.full((256, 256), 190, np.uint8)
    for shade, width, upper, lower in ((130, half_width, 3, 4 + opening), (40, half_width, 0.5, 0.5 + opening)):
        for height, start in ((upper, 180), (lower, 0)):
            cv2.ellipse(picture, (128, 104), (round(8 * width), round(8 * height)), 0, start, start + 180, shade, -1)
    return cv2.resize(picture, (32, 32), interpolation=cv2.INTER_AREA)


def test_the_outline_follows_width_and_opening():
    shapes = np.array([(10, 1), (10, 1), (10, 1), (10, 0), (10, 3), (8.5, 1), (11.5, 1)])
    rois = np.array([drawn_mouth(*shape) for shape in shapes])
    outer = trace_lips(rois, np.ones(len(rois)), np.zeros(len(rois)))[:, :OUTER]
    np.testing.assert_allclose(np.ptp(outer[..., 0], axis=1), 2 * shapes[:, 0], atol=2)
    np.testing.assert_allclose(outer[..., 1].min(axis=1), 12.5 - 3, atol=1)
    np.testing.assert_allclose(outer[..., 1].max(axis=1), 12.5 + 4 + shapes[:, 1], atol=1.5)
    assert outer[3, :, 1].max() + 0.5 < outer[0, :, 1].max() < outer[4, :, 1].max() - 1


def test_frames_with_no_confidence_have_no_outline():
    contours = trace_lips(np.array([drawn_mouth(10, 1)] * 2), np.array([0, 1]), np.zeros(2))
    assert not contours[0].any()
    assert contours[1].all()
