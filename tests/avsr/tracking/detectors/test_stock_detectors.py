from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from avsr.tracking.detectors.annotations import TRACKED
from avsr.tracking.detectors.choice import find_view
from avsr.tracking.detectors.viola_jones import ViolaJones
from avsr.tracking.detectors.yunet import YuNet
from tests.support.faces import first_frame, points_of, portrait


@pytest.fixture(scope="module")
def yunet(data):
    return YuNet(next((data / "yunet").glob("*.onnx")))


@pytest.fixture(params=["viola-jones", "yunet"])
def detector(request):
    return ViolaJones() if request.param == "viola-jones" else request.getfixturevalue("yunet")


def lips(picture):
    """The reddest pixels between a synthetic talker's ears and shirt: the lips, but for their thin ends."""
    band = picture[115:145]
    redness = cv2.GaussianBlur(band[..., 2] / (band[..., 1] + 40.0), (0, 0), 1)
    y, x = np.nonzero(redness > (redness.max() + redness[0, 96]) / 2)
    return x + 1j * (y + 115)


@pytest.mark.parametrize("talker", [0, 1])  # those whose lips differ enough from their skin for `lips`
@pytest.mark.parametrize("view", ["frontal", "right", "left"])
def test_the_mouth_is_on_the_lips(detector, view, talker):
    picture = portrait(view, talker)
    (face,) = detector.detect(picture, view)
    points, red = points_of(face), lips(picture)
    assert set(points) == set(TRACKED["frontal" if view == "frontal" else "right"])
    assert points["mouth_centre"].imag == pytest.approx(red.imag.mean(), abs=4)
    if view == "frontal":
        assert points["mouth_left"].real == pytest.approx(red.real.min() - 2, abs=5)
        assert points["mouth_right"].real == pytest.approx(red.real.max() + 2, abs=5)
    else:
        back, front = sorted([red.real.min(), red.real.max()], reverse=view == "left")
        assert points["mouth_corner"].real == pytest.approx(back, abs=6)
        assert points["mouth_centre"].real == pytest.approx(front, abs=9)


@pytest.mark.parametrize(
    ("camera", "view"),
    [("frontal", "frontal"), ("right10", "frontal"), ("right60", "right"), ("right", "right"), ("left", "left")],
)
def test_the_view_is_found(detector, camera, view):
    assert detector.find_view(portrait(camera))[0] == view


def test_a_left_profile_is_the_mirror_image_of_a_right_one(detector):
    picture = portrait("right")
    right = points_of(detector.detect(picture, "right")[0])
    left = points_of(detector.detect(picture[:, ::-1], "left")[0])
    assert left == pytest.approx({name: picture.shape[1] - 1 - point.conjugate() for name, point in right.items()})


@pytest.mark.parametrize(("scale", "size"), [(0.6, (160, 120)), (5, (1920, 1080)), (2, (1920, 1080)), (3, (720, 1280))])
def test_points_follow_the_face_in_any_frame(detector, scale, size):
    picture = portrait("frontal")
    matrix = np.array([[scale, 0, 20], [0, scale, 5]], float)
    moved = cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    before, after = (points_of(detector.detect(image, "frontal")[0]) for image in (picture, moved))
    for name in ("eye_left", "eye_right", "mouth_centre"):
        assert abs((after[name] - (20 + 5j)) / scale - before[name]) < 3


@pytest.mark.parametrize("view", ["frontal", "right"])
def test_a_dim_picture_gives_the_points_of_a_bright_one(detector, view):
    bright, dim = (points_of(detector.detect(portrait(view) // by, view)[0]) for by in (1, 7))
    assert dim == pytest.approx(bright, abs=5)


def test_the_larger_of_two_faces_comes_first(detector):
    small = cv2.copyMakeBorder(cv2.resize(portrait("frontal", 1), (152, 152)), 20, 20, 0, 0, cv2.BORDER_REPLICATE)
    faces = detector.detect(np.hstack([small, portrait("frontal")]), "frontal")
    assert [face.points["nose"][0] > 152 for face in faces] == [True, False]


@pytest.mark.parametrize("shape", [(1, 1), (2, 4000), (120, 160), (120, 160, 3)])
def test_a_picture_with_no_face_gives_none(detector, shape):
    picture = np.random.default_rng(0).integers(100, 130, shape, np.uint8)
    assert detector.detect(picture, "frontal") == []
    assert detector.find_view(picture) is None


def test_threads_get_the_results_of_one(detector):
    jobs = [(portrait(view, talker), view) for view in ("frontal", "right") for talker in range(3)] * 4
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda job: detector.detect(*job), jobs))
    assert together == [detector.detect(*job) for job in jobs]


def test_real_faces_give_points_that_repeat_and_that_both_detectors_agree_on(data, yunet, monkeypatch):
    monkeypatch.setenv("AVSR_YUNET", "absent")  # frontal footage must not need it, even with the view left open
    speakers = sorted((data / "grid-originals").glob("s*"))
    assert len(speakers) == 6
    for speaker in speakers:
        widths = []
        for clip in speaker.glob("*.mpg"):
            picture = first_frame(clip, skip=14)
            view, face = find_view(picture, None)
            ours, theirs = points_of(face), points_of(yunet.detect(picture, "frontal")[0])
            eyes = abs(ours["eye_right"] - ours["eye_left"])
            assert view == "frontal"
            for name in ("eye_left", "eye_right", "mouth_left", "mouth_right"):
                assert abs(ours[name] - theirs[name]) < 0.1 * eyes, (clip, name)
            widths.append(abs(ours["mouth_right"] - ours["mouth_left"]) / eyes)
        assert np.std(widths) < 0.07 * np.mean(widths), speaker
