from dataclasses import replace

import cv2
import numpy as np
import pytest

from avsr.errors import AvsrError, ClipError
from avsr.tracking import follower
from avsr.tracking.detectors.viola_jones import ViolaJones
from avsr.tracking.tracker import track_mouth
from tests.support.footage import WALL, Footage, beside, framed


def difference(rois, expected):
    """In grey levels."""
    return np.abs(rois.astype(float) - expected).mean()


def test_a_moving_camera_leaves_the_roi_in_place(footage, clean, tmp_path):
    def motion(share):
        matrix = cv2.getRotationMatrix2D((96, 96), 12 * np.sin(4 * share), 1 + 0.25 * share)
        return matrix + np.array([[0, 0, 15 * np.sin(9 * share)], [0, 0, 6 * np.sin(13 * share)]])

    shaken = footage.redrawn(lambda picture, share: cv2.warpAffine(picture, motion(share), picture.shape[:2]))
    track = track_mouth(shaken.write(tmp_path / "clip"), view="frontal")
    shares = clean.times / clean.times[-1]
    expected = [motion(share) @ [*centre, 1] for share, centre in zip(shares, clean.centres, strict=True)]
    np.testing.assert_allclose(track.centres, expected, atol=0.6)
    assert difference(track.rois, clean.rois) < 4


def test_the_lips_do_not_drag_the_roi(footage, clean, tmp_path):
    nose = round(clean.centres[0, 1]) - 8
    talking = footage.redrawn(lambda picture, _: np.vstack([footage.pictures[0][:nose], picture[nose:]]))
    assert track_mouth(talking.write(tmp_path / "clip"), view="frontal").centres.std(axis=0).max() < 0.1


@pytest.mark.parametrize("view", ["frontal", "right"])
def test_a_talker_has_the_same_roi_in_every_utterance(film, view):
    utterances = [("one", "two", "six"), ("eight", "oh", "five"), ("four", "seven", "three")]
    noses = np.array([track_mouth(film(view, words), view=view).rois[:, :6].mean(axis=0) for words in utterances])
    assert np.corrcoef(noses.reshape(3, -1)).min() > 0.85


def test_the_corners_are_level_and_twenty_pixels_apart(footage, clean, tmp_path):
    """On a face with a drawn mouth, 30 pixels wide and tilted."""
    picture, (x, y) = footage.pictures[0].copy(), clean.centres[0].round().astype(int).tolist()
    picture[y - 7 : y + 12, x - 22 : x + 23] = picture[y - 12, x - 16]
    cv2.line(picture, (x - 14, y - 1), (x + 14, y + 1), (30, 30, 30), 2, cv2.LINE_AA)
    roi = track_mouth(footage.redrawn(lambda *_: picture).write(tmp_path / "clip"), view="frontal").rois[0, 8:18]
    columns = np.flatnonzero(roi.min(axis=0) < (int(roi.min()) + np.median(roi)) / 2)
    assert (columns[0], columns[-1]) == pytest.approx((6, 25), abs=1)
    assert np.ptp(roi[:, columns].argmin(axis=0)) <= 1


@pytest.mark.parametrize("view", ["frontal", "right", "left"])
@pytest.mark.parametrize("talker", [0, 1])
def test_auto_finds_the_view(film, view, talker):
    track = track_mouth(film(view, talker=talker), view="auto")
    assert (track.view, track.detector, track.origin) == (view, "viola-jones", "synthetic")
    assert set(track.yaw) == {{"frontal": 0, "right": 90, "left": -90}[view]}
    assert track.confidence.min() > 0.5
    np.testing.assert_allclose(track.centres, track_mouth(film(view, talker=talker), view=view).centres, atol=2)


def test_a_left_roi_is_the_mirror_image_of_a_right_one(film, tmp_path):
    right = track_mouth(film("right"), view="right")
    mirrored = Footage.read(film("right")).redrawn(lambda picture, _: picture[:, ::-1])
    left = track_mouth(mirrored.write(tmp_path / "clip"), view="left")
    assert difference(left.rois[:, :, ::-1], right.rois) < 4
    np.testing.assert_allclose(left.centres * [-1, 1] + [191, 0], right.centres, atol=1)


@pytest.mark.parametrize("talker", range(6))
def test_the_nostrils_are_not_taken_for_the_mouth_at_a_slant(film, talker):
    slanted, frontal = (track_mouth(film(camera, talker=talker), view="frontal") for camera in ("right30", "frontal"))
    assert abs(np.mean(slanted.centres[:, 1] - frontal.centres[:, 1])) < 4


def test_a_turning_head_gets_each_frames_view(film):
    words = ("one", "two", "six", "nine", "four")
    track = track_mouth(film("turning", words), view="auto")
    assert track.confidence.mean() > 0.8, "only the two turns may be left out"
    for view, yaw, share in (("frontal", 0, 0.6), ("right", 90, 0.2)):
        frames = (track.yaw == yaw) & (track.confidence == 1)
        assert frames.mean() > share
        fixed = track_mouth(film(view, words), view=view)
        assert difference(track.rois[frames], fixed.rois[frames]) < 10


def test_the_mouth_stays_in_its_picture_through_a_turn(film):
    track = track_mouth(film("turning", ("one", "two", "six", "nine", "four")), view="auto")
    slanted = track.yaw % 90 != 0
    assert slanted.sum() >= 8
    assert not track.confidence[slanted].any()
    assert track.rois[slanted].std(axis=(1, 2)).min() > 10
    assert np.abs(np.diff(track.yaw)).max() < 30


@pytest.mark.parametrize("talker", range(3))
@pytest.mark.parametrize("skipped", [2, 3])
def test_a_clip_may_start_in_the_middle_of_a_turn(film, tmp_path, talker, skipped):
    path = film("turning", ("one", "two", "six", "nine", "four"), talker=talker)
    whole = track_mouth(path, view="auto")
    start, footage = np.flatnonzero(whole.yaw)[0] + skipped, Footage.read(path)
    late = replace(footage, pictures=footage.pictures[start:], times=footage.times[:-start]).write(tmp_path / "late")
    assert np.mean(track_mouth(late, view="auto").yaw == whole.yaw[start:]) > 0.8


def test_confidence_drops_under_a_hand(film):
    track = track_mouth(film("covered"), view="frontal")
    hidden = np.flatnonzero(track.confidence < 0.5)
    assert 0.25 < len(hidden) / len(track.times) < 0.45
    assert np.all(np.diff(hidden) == 1)
    assert np.isfinite(track.centres).all()


@pytest.mark.parametrize("level", [0, 150])
@pytest.mark.parametrize("start", [0, 0.4])
def test_confidence_drops_under_a_patch(footage, clean, level, start, tmp_path):
    x, y = clean.centres.mean(axis=0).round().astype(int).tolist()

    def cover(picture, share):
        patched = cv2.rectangle(picture.copy(), (x - 20, y - 9), (x + 20, y + 12), (level,) * 3, -1)
        return patched if start <= share < start + 0.3 else picture

    track = track_mouth(footage.redrawn(cover).write(tmp_path / "clip"), view="frontal")
    covered = np.abs(track.times / track.times[-1] - start - 0.1499) < 0.15
    assert track.confidence[covered].max() < 0.3
    assert track.confidence[~covered].mean() > 0.9
    np.testing.assert_allclose(track.centres[~covered], clean.centres[~covered], atol=1.5)


def test_a_mouth_below_the_frame_has_no_confidence(footage, clean, tmp_path):
    def sink(picture, share):
        return cv2.warpAffine(picture, np.array([[1, 0, 0], [0, 1, share * (196 - clean.centres[-1, 1])]]), (192, 192))

    track = track_mouth(footage.redrawn(sink).write(tmp_path / "clip"), view="frontal")
    assert track.confidence[:20].min() > 0.8
    assert track.confidence[-1] == 0


@pytest.mark.parametrize("enters", [0, 0.45])
def test_stays_on_the_talker_who_steps_out(film, footage, clean, enters, tmp_path):
    """Another person is there throughout, or comes in while the talker is away."""

    def hide(picture, share):
        picture = picture.copy()
        picture[:, :192] = WALL if 0.3 < share < 0.6 else picture[:, :192]
        picture[:, 192:] = WALL if share < enters else picture[:, 192:]
        return picture

    pair = beside(footage, Footage.read(film(talker=1)).pictures, 0.8).redrawn(hide)
    track = track_mouth(pair.write(tmp_path / "clip"), view="frontal")
    there = np.abs(track.times / track.times[-1] - 0.45) >= 0.15
    assert not track.confidence[~there].any()
    np.testing.assert_allclose(track.centres[there], clean.centres[there], atol=1)


def test_finds_the_talker_again_after_a_cut(footage, clean, tmp_path):
    before, after = framed(footage, (400, 240)), framed(footage, (400, 240), 1.25, (170, 0))
    cut = replace(before, pictures=before.pictures[:25] + after.pictures[25:])
    track = track_mouth(cut.write(tmp_path / "clip"), view="frontal")
    np.testing.assert_allclose((track.centres[25:] - (170, 0)) / 1.25, clean.centres[25:], atol=1)


@pytest.mark.parametrize("failures", [0, 5])
def test_one_detection_serves_the_whole_clip_even_if_it_comes_late(film, clean, failures, monkeypatch):
    calls, detect = [], ViolaJones.detect

    def unreliable(*arguments):
        calls.append(arguments)
        return detect(*arguments) if len(calls) > failures else []

    monkeypatch.setattr(ViolaJones, "detect", unreliable)
    track = track_mouth(film(), view="frontal")
    assert len(calls) == failures + 1
    np.testing.assert_allclose(track.centres, clean.centres, atol=1)


def test_a_long_clip_is_cut_in_batches_without_a_seam(film, clean, monkeypatch):
    monkeypatch.setattr(follower, "BATCH", 16)
    shifts = track_mouth(film(), view="frontal").centres - clean.centres
    assert np.ptp(shifts, axis=0).max() < 0.15


def test_a_still_picture_is_one_frame(footage, clean, tmp_path):
    cv2.imwrite(str(tmp_path / "face.png"), footage.pictures[0])
    track = track_mouth(tmp_path / "face.png", view="frontal", contours=True)
    assert track.confidence.tolist() == [1]
    np.testing.assert_allclose(track.centres, clean.centres[:1], atol=2)


def test_cropped_video_is_not_tracked(footage, clean, tmp_path):
    pictures = [cv2.resize(np.dstack([roi] * 3), (96, 64), interpolation=cv2.INTER_NEAREST) for roi in clean.rois]
    pictures[0][:] = 0
    track = track_mouth(replace(footage, pictures=pictures).write(tmp_path / "clip"), view="mouth")
    assert track.confidence.tolist() == [0] + [1] * (len(pictures) - 1)
    assert difference(track.rois[1:], clean.rois[1:]) < 2
    with pytest.raises(ClipError, match="blank"):
        track_mouth(footage.redrawn(lambda *_: pictures[0]).write(tmp_path / "blank"), view="mouth")


def test_auto_says_so_when_it_cannot_look_for_profiles(footage, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("AVSR_YUNET", str(tmp_path / "absent.onnx"))
    noise = np.random.default_rng(0).integers(0, 256, footage.pictures[0].shape, np.uint8)
    leaves = footage.redrawn(lambda picture, share: picture if share < 0.8 else noise, origin="")
    assert track_mouth(leaves.write(tmp_path / "clip"), view="auto").view == "frontal"
    assert "Profiles were not looked for" in caplog.text
    with pytest.raises(ClipError, match=r"Profiles were not looked for.*absent\.onnx"):
        track_mouth(leaves.redrawn(lambda *_: noise).write(tmp_path / "wall"), view="auto")


def test_an_unknown_view_is_refused(film):
    with pytest.raises(AvsrError, match="choose from frontal, right"):
        track_mouth(film(), view="side")
