import shutil

import numpy as np
import pytest
from scipy.io import wavfile

from avsr.corpus.check import quick_problems
from avsr.corpus.grammar import GRID, load_grammar
from avsr.corpus.manifest import read_manifest
from avsr.corpus.problems import Problem, refuse_fatal
from avsr.corpus.synthetic.generator import write_clip
from avsr.errors import AvsrError
from avsr.formats.htk import write_htk
from avsr_platform.cli import main

SOUND = (
    "id,split,text,audio,lips\na,train,yes now,a.wav,a.htk\nb,heldout,no now,b.wav,b.htk\nc,test,yes now,c.wav,c.htk\n"
)


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(0)
    for name in "abcdefghijklm":
        wavfile.write(tmp_path / f"{name}.wav", 16_000, random.integers(-999, 999, 16_000, np.int16))
        write_htk(tmp_path / f"{name}.htk", random.normal(size=(25, 3)), 25)
    (tmp_path / "m.grammar").write_text("yes no\nnow\n")
    (tmp_path / "m.csv").write_text(SOUND + "d,train,no now,d.wav,d.htk\n")
    return tmp_path


def test_a_sound_corpus_passes(folder, capsys):
    assert main(["check", str(folder / "m.csv")]) == 0
    assert "errors 0, warnings 0" in capsys.readouterr().out


def test_every_problem_is_listed_in_one_pass_with_its_line(folder, capsys):
    shutil.copy(folder / "a.wav", folder / "copy.wav")
    (folder / "broken.wav").write_text("not sound")
    write_htk(folder / "long.htk", np.ones((50, 3)), 25)
    write_htk(folder / "wide.htk", np.ones((25, 4)), 25)
    faults = {
        "a,train,no now,e.wav,e.htk": 'id "a" is also on line 2',
        "f,train,no now,gone.wav,f.htk": "does not exist (paths are relative to the manifest)",
        "f2,train,no now,C:\\data\\f.wav,": "make it relative",
        "f3,train,no now,gs://bucket/f.wav,": "only paths and s3:// URLs are read",
        "g,test,no now,a.wav,g.htk": "same recording as on line 2, so it is in both train and test",
        "h,test,no now,copy.wav,h.htk": "same recording as on line 2",
        "i,test,maybe now,i.wav,i.htk": 'outside the grammar: "maybe"; never seen in training: "maybe"',
        "j,train,now yes,j.wav,j.htk": 'does not allow "now yes"',
        "k,train,no now,k.wav,long.htk": "differ in length (audio 1.00 s, lips 2.00 s)",
        "l,train,,l.wav,l.htk": "has no transcript",
        "m,train,no now,broken.wav,m.htk": "not a media file",
        "n,tset,no now,,": 'split "tset"',
        "o,train,no now,,wide.htk": "4 values a frame, where most rows have 3",
    }
    with (folder / "m.csv").open("a") as manifest:
        manifest.write("\n".join(faults))
    assert main(["check", str(folder / "m.csv")]) == 1
    lines = capsys.readouterr().out.splitlines()
    for number, message in enumerate(faults.values(), 6):
        assert [line for line in lines if f" line {number}: " in line and message in line], message
    assert not [line for line in lines for number in range(2, 6) if f"csv line {number}:" in line]


def test_a_video_is_as_long_as_its_own_sound_but_not_as_another(folder, capsys):
    write_clip(folder / "v.mp4", ["one", "two", "six"])
    (folder / "v.csv").write_text("id,split,text,audio,frontal\nv,train,a,v.mp4,v.mp4\nw,train,a,a.wav,v.mp4\n")
    main(["check", str(folder / "v.csv")])
    output = capsys.readouterr().out
    assert "line 3: the streams differ in length" in output
    assert "line 2:" not in output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".wav", ".flac", "no audio file exists"),
        ("train", "test", "no row is in the train split"),
        ("text", "sentance", "no training row has a transcript"),
        (" now", "", "allows none of the transcripts"),
        ("c.wav", "a.wav", "in both train and test"),
    ],
)
def test_what_would_spoil_a_result_is_fatal(folder, old, new, message):
    (folder / "m.csv").write_text(SOUND.replace(old, new))
    corpus = read_manifest(folder / "m.csv")
    with pytest.raises(AvsrError, match=message):
        refuse_fatal(quick_problems(corpus, load_grammar(None, corpus)))


def test_one_missing_file_is_not_fatal(folder):
    (folder / "a.wav").unlink()
    corpus = read_manifest(folder / "m.csv")
    assert [(problem.line, problem.fatal) for problem in quick_problems(corpus, load_grammar(None, corpus))] == [
        (2, False)
    ]


def test_a_long_list_of_errors_is_cut_short():
    with pytest.raises(AvsrError, match="line 10: bad\nand 15 more"):
        refuse_fatal([Problem("m.csv", line, "bad") for line in range(1, 26)])


def test_the_shared_grid_corpus_is_sound(data):
    assert quick_problems(read_manifest(data / "grid/corpus.csv"), GRID) == []
