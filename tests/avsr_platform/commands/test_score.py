import json
import subprocess
import sys

import pytest

from avsr_platform.cli import main

REFERENCE = "u1 bin blue at café\n007 lay red\nu3 set white\n"
HYPOTHESES = {
    "transcribe": "u1\tbin green at café now\n007\t\nu3\tset white\n",
    "Kaldi": "u3  SET WHITE\nu1 <s> bin green at café now </s>\n007\n",
    "trn": ";; a comment\nBIN GREEN AT CAFÉ NOW (U1)\n(007)\n\nset white (u3) \n",
    "CTM": "u1 1 0.9 0.1 now\nu1 1 0 0.2 bin 0.9\nu1 1 0.2 0.2 green\nu1 1 0.4 0.2 at\nu1 1 0.6 0.3 café\n"
    "u3 A 0.0 0.2 set\nu3 A 0.2 0.2 white\n",
    "MLF": '#!MLF!#\n"/exp/u1.rec"\n0 10 sil -3.5\n10 20 bin -1\ngreen\nat\ncaf\\303\\251\n"now"\n.\n"*/007.rec"\n.\n'
    '"*/u3.rec"\nset\nwhite\n///\nlay\n.\n',
    "Windows": "\ufeffu1\tbin green at café now\r\n007\t\r\nu3\tset white\r\n\r\n",
    "spreadsheet": 'u1;"bin green at café now"\n007;\nu3;set white\n;\n',
    "table": "Results\nTranscript,ID,notes\nBin green at café now.,u1,x\n,007,\nset white,u3,\n",
    "file names": "my clips/u1.mp4\tbin green at café now\n./007.wav\t\nclips\\u3.MOV\tset white\n",
}
MANIFEST = (
    "id,split,text,frontal\na,train,one,s1/a.mp4\nb,test,two,s1/b.mp4\nc,test,three,s2/b.mp4\nd,test,four,s2/d.mp4\n"
)


@pytest.fixture
def score(tmp_path, capsys):
    def run(reference, hypothesis, *options, status=0):
        (tmp_path / "ref").write_bytes(reference.encode())
        (tmp_path / "hyp").write_bytes(hypothesis.encode())
        assert main(["score", str(tmp_path / "ref"), str(tmp_path / "hyp"), *options]) == status
        return capsys.readouterr()

    return run


def counts(output):
    result = json.loads(output.out)
    return [result[name] for name in ("words", "substitutions", "deletions", "insertions")]


def test_the_result_is_that_of_sclite(score, data):
    texts = ((data / f"vectors/sclite/csrnab.{side}").read_text() for side in ("ref", "hyp"))
    assert counts(score(*texts, "--json")) == [1406, 131, 12, 26]


@pytest.mark.parametrize("name", HYPOTHESES)
def test_every_format_gives_the_same_counts(score, name):
    assert counts(score(REFERENCE, HYPOTHESES[name], "--json")) == [8, 1, 2, 1]


def test_alternatives_need_no_spaces(score):
    assert counts(score("{a/b c} {uh/@} and/or (u1)", "b c and/or (u1)", "--json")) == [3, 0, 0, 0]


def test_alignments_and_confusions(score):
    text = score(REFERENCE, HYPOTHESES["Kaldi"], "--alignments", "--confusions").out
    assert "u1\nREF: bin blue  at café ***\nHYP: bin green at café now\n         S             I\n" in text
    assert "     1  blue -> green\n" in text
    assert "WER 50.00%" in text
    result = json.loads(score(REFERENCE, HYPOTHESES["Kaldi"], "--alignments", "--confusions", "--json").out)
    assert result["alignments"]["007"] == [["lay", None], ["red", None]]
    assert [None, "now", 1] in result["confusions"]


def test_a_manifest_is_scored_on_the_splits_touched_and_what_is_missing_counts(score):
    output = score(MANIFEST, "b\ttwo\ns2/b.mp4\tsix\n", "--json")
    assert counts(output) == [3, 1, 1, 0]
    assert 'lacks 1 of 3 utterances, such as "d"' in output.err
    assert counts(score(MANIFEST, "b\ttwo\ns2/b.mp4\tsix\n", "--json", "--present")) == [2, 1, 0, 0]


def test_punctuation_on_one_side_is_pointed_out(score):
    assert 'punctuation, as in "red."' in score("u1 lay red.", "u1 lay red").err


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        (REFERENCE, "7 lay red\n", '"7" is not in'),
        (REFERENCE, "u1 a\nu1 b\n", 'line 2: id "u1" comes twice'),
        (REFERENCE, "a (u1)\nb\nc (u3)\n", 'line 2: expected "words (id)"'),
        (REFERENCE, "u1\tbin blue\tchecked\n", "line 1: more than two columns"),
        (MANIFEST, "x/s3/d.mp4\tfour\nb.mp4\ttwo\n", "does not pair with just one"),
        ("", "u1 a\n", "has no words"),
    ],
)
def test_a_mistake_is_named(score, reference, hypothesis, message):
    assert message in score(reference, hypothesis, status=1).err


def test_scoring_reads_a_pipe_and_loads_nothing_heavy(tmp_path):
    (tmp_path / "text").write_text("u1 yes\n")
    script = "import sys, avsr_platform.cli as c; c.main(['score', 'text', '-']); print(*sys.modules)"
    command = [sys.executable, "-c", script]
    printed = subprocess.run(command, input="u1\tyes\n", cwd=tmp_path, capture_output=True, text=True).stdout
    assert "WER 0.00%" in printed
    assert {"numba", "scipy", "ray", "mlflow", "av", "cv2"}.isdisjoint(printed.split())
