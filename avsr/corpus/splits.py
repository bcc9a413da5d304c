"""The three splits, and the seeded draw for corpora that come without them."""

import hashlib
from collections.abc import Collection

SPLITS = ("train", "heldout", "test")
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("heldout", "dev", "development", "val", "valid", "validation"), "heldout"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
TEST_SHARE = 0.2
HELDOUT_SHARE = 0.1


def draw(name: str, seed: int = 0) -> float:
    """A number in [0, 1) that depends only on the name and the seed, so other rows cannot move it."""
    return int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:6]) / 2**48


def seeded_split(name: str, seed: int = 0) -> str:
    """Put about 70% of names in train, 10% in heldout and 20% in test."""
    number = draw(name, seed)
    if number < TEST_SHARE:
        return "test"
    return "heldout" if number < TEST_SHARE + HELDOUT_SHARE else "train"


def deal(names: Collection[str], *, test_share: float = TEST_SHARE) -> dict[str, str]:
    """Split names in exact shares by the same draw. Train, then test, then heldout get at least one, if they can."""
    order = sorted(names, key=draw)
    test = min(max(1, round(test_share * len(order))), len(order) - 1) if test_share else 0
    heldout = min(max(1, round(HELDOUT_SHARE * len(order))), len(order) - 1 - test)
    return dict(zip(order, ["test"] * test + ["heldout"] * heldout + ["train"] * len(order), strict=False))
