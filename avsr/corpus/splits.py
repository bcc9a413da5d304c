"""The three splits, and the seeded draw for corpora that come without them."""

import hashlib

SPLITS = ("train", "heldout", "test")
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
