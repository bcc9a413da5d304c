"""One spelling for the words of transcripts, grammars and lexicons."""

import unicodedata

SILENCES = frozenset({"sil", "sp", "<s>", "</s>", "<sil>", "sent-start", "sent-end", "!enter", "!exit"})
"""Labels that HTK and Kaldi users write for pauses and sentence ends. The recogniser supplies its own."""

PUNCTUATION = '.,;:!?"“”„«»…'


def fold(text: str) -> str:
    """Lower case, with one encoding for each accent and apostrophe."""
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def spoken_words(text: str) -> tuple[str, ...]:
    """The words of a transcript, without capitals, punctuation around them or silence labels."""
    words = (word.strip(PUNCTUATION) for word in fold(text).split() if word not in SILENCES)
    return tuple(word for word in words if word)
