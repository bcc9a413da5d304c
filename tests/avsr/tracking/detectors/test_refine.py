import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr.tracking.detectors.patches import Patch
from avsr.tracking.detectors.refine import dark_spot, mouth_corners, profile_corner, symmetry

errors = st.complex_numbers(max_magnitude=5)


def skin(*, lines=(), spots=()):
    picture = np.full((200, 200), 170, np.uint8)
    for start, end in lines:
        cv2.line(picture, start, end, 60, 2, cv2.LINE_AA)
    for spot in spots:
        cv2.circle(picture, spot, 3, 40, -1, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 1)


@given(errors)
def test_an_eye_is_found_from_a_nearby_guess(error):
    assert abs(dark_spot(skin(spots=[(90, 110)]), 90 + 110j + error, 60, spread=5) - (90 + 110j)) < 1


@given(errors, st.integers(20, 32), st.integers(-2, 2))
def test_corners_are_the_ends_of_the_lips_and_not_the_nostrils(error, half, tilt):
    picture = skin(lines=[((100 - half, 120 - tilt), (100 + half, 120 + tilt))], spots=[(92, 98), (108, 98)])
    left, right = mouth_corners(picture, 100 + 118j + error, 60, spread=6)
    assert abs(left - complex(100 - half, 120 - tilt)) < 5
    assert abs(right - complex(100 + half, 120 + tilt)) < 5


@given(errors, st.sampled_from([1, -1]))
def test_a_profile_corner_is_the_back_end_of_the_lips(error, side):
    picture = skin(lines=[((100, 120), (100 + 25 * side, 120))])
    assert abs(profile_corner(picture, 100 + 120j + error, 60 * side, spread=5) - (100 + 120j)) < 4


def test_with_nothing_to_see_the_guess_stands():
    assert dark_spot(skin(), 90 + 110j, 60, spread=5) == pytest.approx(90 + 110j, abs=0.1)
    assert sum(mouth_corners(skin(), 100 + 120j, 60, spread=6)) / 2 == pytest.approx(100 + 120j, abs=1)


def test_symmetry_tells_two_eyes_from_one():
    eyes = 70 + 70j, 130 + 70j
    assert symmetry(skin(spots=[(70, 70), (130, 70)]), *eyes) > 0.9
    assert symmetry(skin(spots=[(70, 70)]), *eyes) < 0.1


@given(st.floats(0.5, 6), st.floats(-3, 3))
def test_a_patch_shows_what_lies_at_its_coordinates(scale, angle):
    patch = Patch.around(95 + 105j, scale * np.exp(1j * angle), (60, 50))
    darkness = 170.0 - patch.grey(skin(spots=[(90, 110)]))
    seen = np.average(np.arange(60) + 1j * np.arange(50)[:, None], weights=darkness)
    assert abs(patch.to_picture(seen) - (90 + 110j)) < 0.15 + 0.15 * scale
