import cv2
import numpy as np
import pytest

from avsr.corpus.synthetic.generator import write_clip
from avsr.errors import AvsrError
from avsr.tracking.detectors.accuracy import measure_accuracy
from avsr.tracking.detectors.annotations import read_annotations, read_pictures
from avsr.tracking.detectors.viola_jones import ViolaJones
from tests.support.faces import first_frame, points_of, portrait, write_annotations

HEADER = "file,view,frame,nose_x,nose_y,chin_x,chin_y,eye_x,eye_y\n"


def read(folder, text):
    (folder / "points.csv").write_text(text)
    return read_annotations(folder / "points.csv")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a/b.png,right,,10.5,20,10,60,,\n",
        HEADER + "a/b.png,right,0.0,10.5,20,10,60,NaN,NA\n",
        "\ufeffSide view\n\nFile;View;Nose X;Nose Y;chin.x;chin.y;notes\r\na\\b.png; Right ;10,5;20;10;60;\r\n;;",
        "view\tchin_y\tchin_x\tnose_y\tnose_x\tfile\nright\t60\t10\t20\t10.5\ta/b.png",
    ],
)
def test_tables_are_read_as_people_save_them(tmp_path, text):
    (annotation,) = read(tmp_path, text)
    assert (annotation.file, annotation.frame, annotation.view) == (f"{tmp_path}/a/b.png", 0, "right")
    assert annotation.points == {"nose": 10.5 + 20j, "chin": 10 + 60j}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no header"),
        (HEADER, "has 0 annotated frames"),
        ("file,view,noze_x\na.png,left,1", '"noze_x" names no facial point'),
        ("file,view,nose_x,Nose X\na.png,left,1,1", 'two columns mean "nose_x"'),
        (HEADER + "a.png,side,,10,20,10,60,,", 'line 2: view "side"'),
        (HEADER + ",left,,10,20,10,60,,", "names no file"),
        (HEADER + "a.png,left,1.5,10,20,10,60,,", "not a whole number"),
        (HEADER + "a.png,left,,10,20,,,,", "chin_x must be a number"),
        (HEADER + "a.png,left,,10,20,10,60,5,", "eye_y must be a number"),
        (HEADER + "a.png,left,,10,inf,10,60,,", "nose_y must be a number"),
        (HEADER + "a.png,left,,0.1,0.2,0.1,0.6,,", "use pixels"),
        (HEADER + "a.png,left,,10,5,20,10,60,1,1", "more cells than the header"),
        ("file,view,eye_left_x,eye_left_y,eye_right_x,eye_right_y\na.png,frontal,90,5,10,5", "are the picture's"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(AvsrError, match=message):
        read(tmp_path, text)


def test_frames_of_a_video_are_found_by_number(tmp_path):
    write_clip(tmp_path / "a.mp4", ["two"])
    annotations = read(tmp_path, HEADER + "".join(f"a.mp4,left,{frame},10,20,10,60,,\n" for frame in (9, 0, 9)))
    pictures = list(read_pictures(annotations))
    assert [annotation.frame for annotation, _ in pictures] == [0, 9, 9]
    for annotation, picture in pictures:
        assert np.array_equal(picture, first_frame(tmp_path / "a.mp4", annotation.frame))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.png,left,,10,20,10,60", "does not exist"),
        ("a.png,left,1,10,20,10,60", "has no frame 1"),
        ("a.png,left,,500,20,500,60", "nose is outside the picture"),
    ],
)
def test_a_picture_that_does_not_match_its_row_is_named(tmp_path, row, message):
    cv2.imwrite(str(tmp_path / "a.png"), portrait("left"))
    with pytest.raises(AvsrError, match=f"line 2: .*{message}"):
        list(read_pictures(read(tmp_path, HEADER + row)))


def test_a_point_counts_within_a_tenth_of_the_inter_eye_distance(tmp_path):
    cv2.imwrite(str(tmp_path / "face.png"), portrait("frontal"))
    cv2.imwrite(str(tmp_path / "blank.png"), 0 * portrait("frontal"))
    found = points_of(ViolaJones().detect(portrait("frontal"), "frontal")[0])
    eyes = abs(found["eye_left"] - found["eye_right"])
    rows = [("face.png", "frontal", found | {"nose": found["nose"] + 1j * off * eyes}) for off in (0, 0.09, 0.11)]
    rows.append(("blank.png", "frontal", found | {"chin": 96 + 170j}))
    table = measure_accuracy(read_annotations(write_annotations(tmp_path / "points.csv", rows)), None)["frontal"]
    assert (table.detector, table.frames, table.faces) == ("viola-jones", 4, 75)
    assert table.points == dict.fromkeys(found, 75) | {"nose": 50, "chin": None}
