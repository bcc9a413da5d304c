"""What training needs of a corpus, wherever that is stored."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from avsr.arrays import Array
from avsr.blocks import Blocks
from avsr.channels import Take
from avsr.corpus.grammar import Grammar
from avsr.corpus.lexicon import Lexicon
from avsr.recording import Source


class Dataset(Protocol):
    @property
    def sources(self) -> Mapping[str, Source]: ...

    @property
    def mirrors(self) -> Collection[str]:
        """The streams that are no camera, but another's mirror image."""

    @property
    def grammar(self) -> Grammar: ...

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words of the grammar and of the training transcripts."""

    @property
    def lexicon(self) -> Lexicon: ...

    def ids(self, split: str) -> Sequence[str]: ...

    def rate(self, stream: str) -> float:
        """The usual frames per second of its training recordings."""

    def widths(self, stream: str) -> set[int]:
        """The numbers of values per frame that the stream's training recordings have."""

    def takes(self, split: str, streams: Collection[str], extras: Collection[str] = ()) -> Blocks[list[Take]]:
        """The split's utterances, in the order of `ids`. `extras` names the bulky fields of `Recording` to load."""

    def noise_recordings(self, name: str) -> list[Array]:
        """The samples of a user's noise file, or of each in a folder."""
