from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr.errors import AvsrError
from avsr.training.composition import Composition, Term, parse_composition

LETTERS = {"A": "audio", "F": "frontal", "R": "right", "L": "left"}
NAMES = LETTERS | {"view30": "view30"}


def test_the_papers_counts():
    chosen = parse_composition("F80+R20", NAMES).choices([f"u{n}" for n in range(1198)])
    assert Counter(chosen.values()) == {0: 958, 1: 240}


@given(st.sets(st.text(min_size=1), max_size=60), st.lists(st.integers(1, 99), min_size=1, max_size=3, unique=True))
def test_each_utterance_gets_one_view_and_each_view_its_share_whatever_the_order(ids, cuts):
    edges = [0, *sorted(cuts), 100]
    shares = [high - low for low, high in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
    composition = Composition(tuple(Term(f"view{n}", share=share) for n, share in enumerate(shares)))
    chosen = composition.choices(sorted(ids))
    assert chosen.keys() == ids
    assert all(abs(Counter(chosen.values())[n] - share * len(ids) / 100) < 1 for n, share in enumerate(shares))
    assert composition.choices(sorted(ids, reverse=True)) == chosen


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("F80+R'10+L'10", "F80+R'10+L'10"),
        (" f 80% + r’ 20% ", "F80+R'20"),
        ("a & F", "A&F"),
        ("F100+R0", "F"),
        ("view30:12.5+F87.5", "view30:12.5+F87.5"),
    ],
)
def test_what_is_typed_has_one_label(typed, label):
    assert parse_composition(typed, NAMES).label(LETTERS) == label


@pytest.mark.parametrize(
    ("typed", "message"),
    [("F80+R30", "add up to 110"), ("F+R", "add up to 200"), ("X", "the views are A, F"), ("F50+F50", "twice")],
)
def test_a_mistake_is_named(typed, message):
    with pytest.raises(AvsrError, match=message):
        parse_composition(typed, NAMES)
