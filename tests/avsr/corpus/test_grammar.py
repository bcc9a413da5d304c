import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsr.corpus.grammar import GRID, load_grammar, word_loop
from avsr.corpus.grammar_file import parse_grammar
from avsr.corpus.manifest import Corpus, Utterance
from avsr.errors import AvsrError

NOTATIONS = [
    "call dial\n<one two>\n[now | right away]\n",
    "call |\ndial\n<one\n  | two>\n[now | right away]",
    "# Phone\n\nVerb: Call, Dial\ndigits = < one; two >\nwhen: [ now, right away ]  # optional\n",
    "$digit = one | two;\n/* the sentence */\n( SENT-START (CALL | DIAL) <$digit> [now | right away] SENT-END )",
    "#JSGF V1.0;\ngrammar phone;\npublic <s> = (/2/ call | /1/ dial) <d>+ [now {tag} | right away];\n<d> = one | two;",
    "<d> = one | two; // digits\n<s> = (call | dial) <d> <d>* (now | right away | <NULL>);",
]

# Pairs of one expression in HTK's notation and as a regular expression.
expressions = st.recursive(
    st.sampled_from([("a", "a"), ("b", "b")]),
    lambda inner: st.builds(
        lambda shape, x, y: (shape[0].format(x[0], y[0]), shape[1].format(x[1], y[1])),
        st.sampled_from(
            [("{} {}", "{}{}"), ("({}|{})", "({}|{})"), ("[{}]", "({})?"), ("<{}>", "({})+"), ("{{{}}}", "({})*")]
        ),
        inner,
        inner,
    ),
    max_leaves=8,
)


def test_grid_has_one_arc_for_each_word():
    assert len(GRID.arcs) == len(GRID.words) == 51
    assert GRID.accepts(["set", "white", "with", "p", "two", "soon"])
    assert not GRID.accepts(["set", "white", "with", "p", "two"])


@pytest.mark.parametrize("text", NOTATIONS)
def test_every_notation_gives_the_same_smallest_acceptor(text):
    grammar = parse_grammar(text)
    assert grammar == parse_grammar(NOTATIONS[0])
    assert len(grammar.arcs) == 9
    assert grammar.accepts(["dial", "two", "one", "right", "away"])
    assert not grammar.accepts(["dial", "now"])


@given(expressions)
def test_a_grammar_accepts_what_the_regular_expression_does(pair):
    grammar = parse_grammar(f"( {pair[0]} )")
    for words in (words for length in range(6) for words in product("ab", repeat=length)):
        assert grammar.accepts(words) == bool(re.fullmatch(pair[1], "".join(words)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "has no words"),
        ("a b\nc [d]\n", r'line 2: unexpected "\["'),
        ("$a = x;\n( $a $b )", r"line 2: \$b is not defined"),
        ("$a = x $a;\n( $a )", "used within itself"),
        ("$a = x | y\n$b = z;\n( $a $b )", 'expected ";"'),
        ("$a = x;\n( $a [ y )", r'line 2: expected "\]"'),
        ("( a | | b )", "an alternative is empty"),
        ("(" * 2000, "nested too deeply"),
        ("$r0 = a;" + "".join(f"$r{n + 1} = $r{n} $r{n};" for n in range(40)), "more than 100,000"),
    ],
    ids=range(9),
)
def test_a_fault_is_named(text, message):
    with pytest.raises(AvsrError, match=message):
        parse_grammar(text)


def test_a_very_long_sentence_is_still_accepted():
    grammar = parse_grammar("a b\n" * 300)
    assert grammar.accepts("ab" * 150)
    assert not grammar.accepts("ab" * 149)


def test_the_default_is_the_sibling_file_or_a_loop_without_test_words(tmp_path):
    rows = tuple(Utterance(split, "s", split, (split,), {}) for split in ("train", "heldout", "test"))
    corpus = Corpus(str(tmp_path / "my.corpus.csv"), rows, {})
    assert load_grammar(None, corpus) == word_loop(["heldout", "train"])
    (tmp_path / "my.corpus.grammar").write_bytes(b"\xef\xbb\xbfyes no\r\n")
    assert load_grammar(None, corpus).words == ("no", "yes")
    assert load_grammar("loop", corpus).accepts(["train"] * 3)
    assert load_grammar("GRID", corpus) is GRID
    with pytest.raises(AvsrError, match='"gird" is not `loop`, `grid` or an existing file'):
        load_grammar("gird", corpus)
