import pytest

from avsr.corpus.grammar import GRID
from avsr.corpus.lexicon import BUILT_IN, read_lexicon
from avsr.errors import AvsrError


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "lexicon").write_bytes(text.encode())
        return read_lexicon(tmp_path / "lexicon")

    return write_and_read


def test_the_built_in_lexicon_covers_grid_and_the_digits():
    assert set(BUILT_IN) == {*GRID.words, "oh"}


@pytest.mark.parametrize(
    "text",
    [
        ";;; CMUdict\nBIN  B IH1 N\nBIN(1)  B IY1 N\nOH  OW1 # a note\n",
        "BIN [bin] b ih n sp\nBIN b ih n sil\nOH ow sp\nSENT-END [] sil\n",
        "!SIL sil\nbin 1.0 B IH N\noh 0.5 OW\n",
        '\ufeffWord;Phonemes\r\n"bin";"B IH N"\r\n\r\noh;OW\r\n',
    ],
    ids=["CMUdict", "HTK", "Kaldi", "spreadsheet"],
)
def test_the_usual_layouts_agree_with_the_built_in_lexicon(read, text):
    assert read(text) == {word: BUILT_IN[word] for word in ("bin", "oh")}


def test_another_phone_set_keeps_its_case_and_digits(read):
    assert read("schön S 2: n\nsee s i:\n") == {"schön": ("S", "2:", "n"), "see": ("s", "i:")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bin B IH N\nlay\n", 'line 2: "lay" has no'),
        ("B IH N\tbin\n", "line 1: expected two columns"),
        ("", "no pronunciations"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(AvsrError, match=message):
        read(text)
