"""Ways to divide a corpus. Each fold is trained, chosen on and tested by itself, and the test results are pooled."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from avsr.corpus.manifest import Corpus, Utterance
from avsr.corpus.splits import HELDOUT_SHARE, SPLITS, draw
from avsr.errors import AvsrError

logger = logging.getLogger(__name__)

WHOLE = ""
"""The name of the manifest's own division, and of results that are pooled over folds."""

Fold: TypeAlias = Mapping[str, Sequence[Utterance]]


def make_folds(corpus: Corpus, protocol: str, count: int, *, needed: Collection[str] = SPLITS) -> dict[str, Fold]:
    train, heldout, test = corpus.split("train"), corpus.split("heldout"), corpus.split("test")
    speakers = sorted({row.speaker for row in corpus.utterances})
    folds: dict[str, tuple[Sequence[Utterance], ...]] = {}
    if protocol == "manifest":
        folds[WHOLE] = train, heldout, test
    elif protocol == "speaker-dependent":
        for speaker in speakers:
            folds[speaker] = tuple([row for row in rows if row.speaker == speaker] for rows in (train, heldout, test))
    elif protocol == "held-out-speakers":
        if len(speakers) < 2:
            raise AvsrError(f'protocol "{protocol}" needs two speakers or more, and {corpus.path} has one')
        for name, group in _groups(speakers, count).items():
            others = ([row for row in rows if row.speaker not in group] for rows in (train, heldout))
            folds[name] = *others, [row for row in corpus.utterances if row.speaker in group]
    else:
        pool = [row for row in corpus.utterances if row.split != "heldout"]
        for name, group in _groups([row.id for row in pool], count).items():
            folds[name] = (
                [row for row in pool if row.id not in group],
                heldout,
                [row for row in pool if row.id in group],
            )
    return {name: _checked(f"{corpus.path} {name}".strip(), *splits, needed=needed) for name, splits in folds.items()}


def _groups(names: Sequence[str], count: int) -> dict[str, set[str]]:
    order = sorted(names, key=lambda name: draw(f"fold:{name}"))
    return {f"fold {index + 1}": set(order[index::count]) for index in range(min(count, len(order)))}


def _checked(
    place: str,
    train: Sequence[Utterance],
    heldout: Sequence[Utterance],
    test: Sequence[Utterance],
    *,
    needed: Collection[str],
) -> Fold:
    """Training needs transcripts. Choosing needs held-out rows, and takes some from training if there are none."""
    train = [row for row in train if row.words]
    if "heldout" in needed and not any(row.words for row in heldout) and len(train) > 1:
        order = sorted((row.id for row in train), key=lambda name: draw(f"heldout:{name}"))
        taken = set(order[: max(1, round(HELDOUT_SHARE * len(order)))])
        train, heldout = [row for row in train if row.id not in taken], [row for row in train if row.id in taken]
        logger.info("%s has no heldout rows, so a seeded draw holds out %d of the training rows", place, len(taken))
    fold = {"train": train, "heldout": heldout, "test": test}
    for split, rows in fold.items():
        if not any(row.words for row in rows) and split in needed:
            raise AvsrError(f"{place} has no {split} row with a transcript; mark some in the split column")
    return {split: rows if split in needed else [] for split, rows in fold.items()}
