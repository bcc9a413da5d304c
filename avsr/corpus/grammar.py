"""The grammars that a recogniser can decode with: a free loop, GRID's, or a file."""

import os
import posixpath
from collections.abc import Iterable

from avsr.corpus.acceptor import Grammar
from avsr.corpus.grammar_file import parse_grammar
from avsr.corpus.manifest import Corpus
from avsr.errors import AvsrError
from avsr.files import Location, exists, read_text

__all__ = ["GRID", "GRID_SLOTS", "GRID_TEXT", "Grammar", "load_grammar", "sibling_grammar", "word_loop"]

GRID_SLOTS = {
    "command": ("bin", "lay", "place", "set"),
    "colour": ("blue", "green", "red", "white"),
    "preposition": ("at", "by", "in", "with"),
    "letter": tuple("abcdefghijklmnopqrstuvxyz"),
    "digit": ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"),
    "adverb": ("again", "now", "please", "soon"),
}
GRID_TEXT = "".join(f"{slot}: {' '.join(words)}\n" for slot, words in GRID_SLOTS.items())
GRID = parse_grammar(GRID_TEXT)


def word_loop(words: Iterable[str]) -> Grammar:
    """Any of the words, any number of times."""
    return Grammar(tuple((0, 0, word) for word in sorted(set(words))), frozenset({0}))


def sibling_grammar(manifest: Location) -> str:
    """Where a manifest's default grammar is kept: `corpus.grammar` for `corpus.csv`."""
    return posixpath.splitext(os.fspath(manifest))[0] + ".grammar"


def load_grammar(name: Location | None, corpus: Corpus) -> Grammar:
    """Load `loop`, `grid` or a file. With no name, the manifest's sibling file if there is one, else `loop`.

    The loop holds every word outside the test split.
    """
    if name is None:
        sibling = sibling_grammar(corpus.path)
        name = sibling if exists(sibling) else "loop"
    name = os.fspath(name)
    if name.lower() == "loop":
        return word_loop(word for row in corpus.utterances if row.split != "test" for word in row.words)
    if name.lower() == "grid":
        return GRID
    if not exists(name):
        raise AvsrError(f'grammar "{name}" is not `loop`, `grid` or an existing file')
    return parse_grammar(read_text(name), name)
