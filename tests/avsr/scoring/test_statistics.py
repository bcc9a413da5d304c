import re

import numpy as np
import pytest

from avsr.errors import AvsrError
from avsr.scoring.errors import WordErrors, align
from avsr.scoring.statistics import FEW_UTTERANCES, interval, mapsswe, paired_bootstrap


def system(words, errors):
    return WordErrors(np.column_stack([words, errors, 0 * words, 0 * words]))


def read_sgml(path):
    alignments = []
    for body in re.findall(r"<PATH .*>\n(.*)\n</PATH>", path.read_text()):
        steps = (step.split(",") for step in body.split(":") if step)
        alignments.append([(said or None, said if kind == "C" else heard or None) for kind, said, heard, *_ in steps])
    return alignments


@pytest.fixture(params=[300, FEW_UTTERANCES + 1])
def words(request):
    return np.random.default_rng(0).integers(3, 12, request.param)


@pytest.fixture
def errors(words):
    return np.random.default_rng(1).binomial(words, 0.2)


def test_the_interval_is_that_of_resampling_utterances(words, errors):
    picks = np.random.default_rng(2).integers(len(words), size=(4000, len(words)))
    plain = np.percentile(100 * errors[picks].sum(axis=1) / words[picks].sum(axis=1), [2.5, 97.5])
    assert interval(system(words, errors)) == pytest.approx(plain, abs=0.15)


def test_the_interval_depends_on_the_seed_and_not_on_the_order(words, errors):
    assert interval(system(words, errors)) == interval(system(words[::-1], errors[::-1]))
    assert interval(system(words, errors)) != interval(system(words, errors), seed=1)


def test_pairing_finds_a_difference_that_the_intervals_hide(words, errors):
    better, worse = system(words, errors), system(words, errors + (np.arange(len(words)) < 12))
    assert interval(worse)[0] < better.wer
    difference = paired_bootstrap(worse, better)
    assert 0 < difference.low < difference.points < difference.high
    assert difference.p_value < 0.01


def test_a_system_does_not_differ_from_itself(words, errors):
    assert paired_bootstrap(system(words, errors), system(words, errors)).p_value == 1
    alignments = align([list("abc")], [list("abd")])
    assert mapsswe(alignments, alignments).p_value == 1


def test_unpaired_systems_are_refused(words, errors):
    with pytest.raises(AvsrError, match=f"{len(words)} and {len(words) - 1}"):
        paired_bootstrap(system(words, errors), system(words[1:], errors[1:]))


@pytest.mark.parametrize(("heard", "segments"), [("xbcxe", 2), ("xbxde", 1), ("xbycxe", 1), ("abcde", 0)])
def test_two_right_words_in_a_row_end_a_segment(heard, segments):
    said = [list("abcde")]
    assert mapsswe(align(said, [list(heard)]), align(said, said)).segments == segments


def test_mapsswe_matches_sc_stats(data):
    result = mapsswe(*(read_sgml(data / f"vectors/sclite/file{number}.sgml") for number in (1, 2)))
    assert (result.segments, result.mean, result.deviation, result.z) == pytest.approx((3, 0.667, 0.577, 2), abs=1e-3)
