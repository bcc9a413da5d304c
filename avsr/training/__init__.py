"""From recordings to trained systems and their hypotheses, as cached stages over blocks of utterances."""
