from hypothesis import given
from hypothesis import strategies as st

from avsr.formats.mlf import format_mlf
from avsr.formats.transcripts import ctm_line, parse_transcripts, trn_line

ids = st.text("ab01_.", min_size=1, max_size=4).map("u{}".format)
transcripts = st.dictionaries(ids, st.lists(st.text("aé1'\"\\.", min_size=1, max_size=3), max_size=4).map(tuple))


@given(transcripts)
def test_an_mlf_reads_back(written):
    assert parse_transcripts(format_mlf(written), "file") == written


@given(transcripts)
def test_trn_reads_back(written):
    assert parse_transcripts("\n".join(trn_line(*item) for item in written.items()), "file") == written


def test_a_ctm_line_gives_start_and_duration():
    assert ctm_line("my clip.mp4", "yes", 0.5, 0.75) == "my_clip.mp4 1 0.50 0.25 yes"


def test_spoken_numbers_are_not_mistaken_for_ctm():
    assert parse_transcripts("u1 1 2 3 4\nu2 5 6 7 8\n", "file") == {"u1": tuple("1234"), "u2": tuple("5678")}
