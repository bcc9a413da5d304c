import logging
import unicodedata
from dataclasses import replace

import fsspec
import pytest

from avsr.corpus.manifest import Utterance, read_manifest, write_manifest
from avsr.errors import AvsrError

CLEAN = """id,speaker,split,text,audio,frontal
007,José,train,bin café,a/007.wav,v/007.mp4
1e3,s2,heldout,lay red,a/b c.wav,
x,s2,test,set,a/x.wav,v/x.mp4
"""
VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "capitals in the header": CLEAN.replace("id,speaker,split,text,audio", "ID,Speaker,SPLIT,Text,Audio"),
    "other headings": CLEAN.replace("id,speaker,split,text", "Utterance ID,talker,set,Transcript"),
    "another order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , ").replace("bin ", "bin \u00a0"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "a title": 'Pilot study, "June\nsep=,\n\n' + CLEAN,
    "a comment and a second header": CLEAN.replace("x,s2", f"# take two\n{CLEAN.split()[0]}\nx,s2"),
    "Windows paths": CLEAN.replace("a/", ".\\a\\"),
    "decomposed accents": CLEAN.replace("café", unicodedata.normalize("NFD", "café")),
    "capitals and punctuation": CLEAN.replace("bin café", '"Bin, CAFÉ."'),
    "other names for the splits": CLEAN.replace("heldout", "Dev").replace("train", "Training"),
    "a placeholder for no file": CLEAN.replace(".wav,\n", ".wav,N/A\n"),
    "a short row": CLEAN.replace(".wav,\n", ".wav\n"),
    "a column of notes": CLEAN.replace("\n", ",ok 1.5\n").replace("frontal,ok 1.5", "frontal,notes"),
    "a stray separator": CLEAN.replace("x.mp4", "x.mp4,"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "corpus.csv").write_bytes(text.encode())
        return read_manifest(tmp_path / "corpus.csv")

    return write_and_read


def without_lines(corpus):
    return [replace(row, line=0) for row in corpus.utterances], corpus.streams


def test_a_clean_manifest(read, tmp_path):
    corpus = read(CLEAN)
    media = {"audio": f"{tmp_path}/a/007.wav", "frontal": f"{tmp_path}/v/007.mp4"}
    assert corpus.utterances[0] == Utterance("007", "José", "train", ("bin", "café"), media, 2)
    assert list(corpus.utterances[1].media) == ["audio"]
    assert corpus.streams == {"audio": "audio", "frontal": "frontal"}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_as_the_clean_file(read, name):
    assert without_lines(read(VARIANTS[name])) == without_lines(read(CLEAN))


def test_line_numbers_are_those_of_the_file(read):
    assert [row.line for row in read("Title\n\n" + CLEAN.replace("\nx", "\n\nx")).utterances] == [4, 5, 7]


def test_a_stream_has_its_given_kind_or_that_of_its_name_or_files(read):
    corpus = read("id,text,cam2:left,Right,audio,top,mic,lips\na,b,1.mp4,2.mp4,3.mfc,4.MOV,5.wav,6.ark:12@25\n")
    kinds = {"cam2": "left", "right": "right", "audio": "features", "top": "auto", "mic": "audio", "lips": "features"}
    assert corpus.streams == kinds


def test_a_seeded_split_is_announced_and_survives_new_rows_and_reordering(read, caplog):
    def splits(numbers):
        corpus = read("id,text,audio\n" + "".join(f"u{number},a,{number}.wav\n" for number in numbers))
        return {row.id: row.split for row in corpus.utterances}

    with caplog.at_level(logging.INFO, "avsr"):
        few, many = splits(range(500)), splits(reversed(range(2000)))
    assert few.items() <= many.items()
    shares = [list(many.values()).count(split) / 2000 for split in ("train", "heldout", "test")]
    assert shares == pytest.approx([0.7, 0.1, 0.2], abs=0.03)
    assert "no split column" in caplog.text


def test_paths_follow_a_manifest_at_a_url():
    fsspec.filesystem("memory").pipe("/bucket/lists/m.csv", b"id,text,audio,right\na,b,../a.wav,s3://other/a.mp4\n")
    media = read_manifest("memory://bucket/lists/m.csv").utterances[0].media
    assert media == {"audio": "memory://bucket/a.wav", "right": "s3://other/a.mp4"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no header"),
        ("id,text\n", "no utterances"),
        (CLEAN.replace("x,s2", "007,s2"), 'line 4: id "007" is also on line 2'),
        (CLEAN.replace("heldout", "tarin"), 'line 3: split "tarin"'),
        (CLEAN.replace("x,s2", ",s2"), "line 4: the row has no id"),
        (CLEAN.replace("bin ", "bin, "), "line 2: more cells than the header"),
        (CLEAN.replace("lay red", "lay, red"), "line 3: more cells than the header"),
        (CLEAN.replace("bin", '"bin'), "line 2: .* never closed"),
        (CLEAN.replace("frontal", "cam:top"), "unknown kind"),
        (CLEAN.replace("frontal", "Audio"), 'two columns mean "audio"'),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(AvsrError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused_with_advice(tmp_path, encoding):
    (tmp_path / "m.csv").write_text(CLEAN, encoding=encoding)
    with pytest.raises(AvsrError, match="save it as UTF-8"):
        read_manifest(tmp_path / "m.csv")


def test_a_written_manifest_reads_back_and_holds_no_formula(tmp_path):
    rows = [Utterance("=1+1", 'a,"b', "test", ("x",), {"cam": f"{tmp_path}/v/1.mp4", "audio": "/else/1.wav"}, 2)]
    write_manifest(tmp_path / "m.csv", rows, {"audio": "audio", "cam": "left"})
    corpus = read_manifest(tmp_path / "m.csv")
    assert (list(corpus.utterances), corpus.streams) == (rows, {"audio": "audio", "cam": "left"})
    assert (tmp_path / "m.csv").read_text().splitlines()[1] == '\'=1+1,"a,""b",test,x,/else/1.wav,v/1.mp4'
