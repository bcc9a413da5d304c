"""Pronunciations: the phonemes of each word."""

import logging
import re
from typing import TypeAlias

from avsr.corpus.words import SILENCES, fold, spoken_words
from avsr.errors import AvsrError
from avsr.files import Location, read_text

logger = logging.getLogger(__name__)

Lexicon: TypeAlias = dict[str, tuple[str, ...]]

_PRONUNCIATIONS = """
bin B IH N; lay L EY; place P L EY S; set S EH T; blue B L UW; green G R IY N; red R EH D; white W AY T;
at AE T; by B AY; in IH N; with W IH DH; again AH G EH N; now N AW; please P L IY Z; soon S UW N;
a EY; b B IY; c S IY; d D IY; e IY; f EH F; g JH IY; h EY CH; i AY; j JH EY; k K EY; l EH L; m EH M;
n EH N; o OW; p P IY; q K Y UW; r AA R; s EH S; t T IY; u Y UW; v V IY; x EH K S; y W AY; z Z EH D;
oh OW; zero Z IH R OW; one W AH N; two T UW; three TH R IY; four F AO R; five F AY V; six S IH K S;
seven S EH V AH N; eight EY T; nine N AY N
"""
BUILT_IN: Lexicon = {word: tuple(phones) for word, *phones in map(str.split, _PRONUNCIATIONS.split(";"))}
"""GRID's words (its talkers say "zed") and the digits, in ARPAbet without stress."""

_COMMENT = re.compile(r"^\s*(;;;|#|//).*|\s#\s.*")
_NOT_A_PHONE = re.compile(r"\[.*\]|\d*\.\d+|1")
"""HTK's output symbol, and a pronunciation's probability."""
_ARPABET = re.compile(r"(A[AEHOWXY]|E[HRY]|I[HXY]|O[WY]|U[HW])[012]?|[CDHJSTZ]H|NG|[BDFGKLMNPRSTVWYZ]", re.IGNORECASE)
_ARPABET_SHARE = 0.6
"""Of the words. Short words of other phone sets look like ARPAbet by chance, and a title line does not."""
_HEADINGS = frozenset({"phones", "phonemes", "pronunciation"})


def read_lexicon(path: Location) -> Lexicon:
    """Read lines of `word phone phone ...`, as CMUdict, HTK and Kaldi write them, or two spreadsheet columns.

    A word keeps its first pronunciation. A lexicon in ARPAbet is put in capitals without stress, like the
    built-in one; any other phone set is kept as it is written.
    """
    lexicon: Lexicon = {}
    further = 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        columns = re.findall(r'[^\s,;"][^\t,;"]*', _COMMENT.sub("", line))
        if any(len(column.split()) > 1 for column in columns[:-1]):
            raise AvsrError(f"{path} line {number}: expected two columns, one word and then its phonemes")
        cells = " ".join(columns).split()
        words = spoken_words(re.sub(r"\(\d+\)$", "", cells[0])) if cells else ()
        if not words or fold(cells[-1]) in _HEADINGS:
            continue
        symbols = [cell for cell in cells[1:] if not _NOT_A_PHONE.fullmatch(cell)]
        if not symbols:
            raise AvsrError(f'{path} line {number}: "{cells[0]}" has no phonemes; write a line such as "bin B IH N"')
        if phones := tuple(symbol for symbol in symbols if fold(symbol) not in SILENCES):
            further += lexicon.setdefault(words[0], phones) != phones
    if not lexicon:
        raise AvsrError(f'{path} has no pronunciations; write lines such as "bin B IH N"')
    if further:
        logger.info("%s: each word keeps its first pronunciation; %d others are not used", path, further)
    arpabet = [word for word, phones in lexicon.items() if all(map(_ARPABET.fullmatch, phones))]
    if len(arpabet) > _ARPABET_SHARE * len(lexicon):
        lexicon |= {word: tuple(phone.upper().rstrip("012") for phone in lexicon[word]) for word in arpabet}
    return lexicon
