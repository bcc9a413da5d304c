import random
import re
import subprocess
from functools import cache
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr.errors import AvsrError
from avsr.formats.transcripts import trn_line
from avsr.scoring.errors import align, confusions, count_errors

sentences = st.lists(st.sampled_from("abc"), max_size=9)


def cheapest(said, heard):
    @cache
    def cost(i, j):
        if not i or not j:
            return 3 * (i + j)
        return min(cost(i - 1, j - 1) + 4 * (said[i - 1] != heard[j - 1]), cost(i - 1, j) + 3, cost(i, j - 1) + 3)

    return cost(len(said), len(heard))


def test_each_kind_of_error_is_counted():
    errors = count_errors([list("abcde"), list("ab"), []], [list("axcef"), [], ["a"]])
    assert errors.counts.tolist() == [[5, 1, 1, 1], [2, 0, 2, 0], [0, 0, 0, 1]]
    assert (errors.words, errors.substitutions, errors.deletions, errors.insertions) == (7, 1, 3, 2)
    assert errors.wer == pytest.approx(600 / 7)


def test_nothing_to_score_has_no_rate():
    assert str(count_errors([], []).wer) == "nan"


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=12))
def test_alignments_are_the_cheapest_and_spell_both_sides(pairs):
    references, hypotheses = zip(*pairs, strict=True)
    costs = count_errors(references, hypotheses).counts @ [0, 4, 3, 3]
    assert costs.tolist() == [cheapest(*pair) for pair in pairs]
    for pair, alignment in zip(pairs, align(references, hypotheses), strict=True):
        assert [[step[side] for step in alignment if step[side]] for side in (0, 1)] == list(pair)


@given(st.lists(st.lists(st.sampled_from(["a", "b", "a c", "@"]), min_size=1, max_size=3), max_size=4), sentences)
def test_the_best_alternative_is_taken(groups, heard):
    said = " ".join("{ " + " / ".join(group) + " }" for group in groups).split()
    readings = (" ".join(choice).replace("@", "").split() for choice in product(*groups))
    costs = count_errors([said, heard], [heard, heard]).counts @ [0, 4, 3, 3]
    assert costs.tolist() == [min(cheapest(reading, heard) for reading in readings), 0]


def test_ties_fall_as_in_sclite(program, tmp_path):
    draw = random.Random(0)
    sides = [[draw.choices("abcde", k=draw.randint(1, 12)) for _ in range(1000)] for _ in range(2)]
    for name, side in zip(("ref", "hyp"), sides, strict=True):
        (tmp_path / name).write_text("".join(trn_line(f"s-{n:04}", words) + "\n" for n, words in enumerate(side)))
    command = [program("sctk"), "sclite", "-r", "ref", "trn", "-h", "hyp", "trn", "-i", "rm", "-o", "pra", "stdout"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    theirs = [list(map(int, counts.split())) for counts in re.findall(r"#I\) \d+ (.*)", report)]
    assert count_errors(*sides).counts[:, 1:].tolist() == theirs


def test_confusions_leave_out_what_was_right():
    found = confusions(align([list("ab"), list("bc"), ["a"]], [list("ap"), ["p", "c"], []]))
    assert found == {("b", "p"): 2, ("a", None): 1}


@pytest.mark.parametrize(
    ("references", "hypotheses", "message"),
    [
        ([["a"]], [], "1 references but 0 hypotheses"),
        ([["{", "a", "/", "b"]], [["a"]], "never closed"),
        ([["a"] * 20_000], [["a"] * 20_000], "too long to align"),
    ],
)
def test_what_cannot_be_scored_is_refused(references, hypotheses, message):
    with pytest.raises(AvsrError, match=message):
        count_errors(references, hypotheses)
