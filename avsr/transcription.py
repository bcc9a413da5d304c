"""Transcribe many utterances, on a thread per core."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from avsr.blocks import CORES
from avsr.channels import Take
from avsr.errors import ClipError
from avsr.recognizer import Media, Recognizer, Transcript


def transcribe_all(
    recognizer: Recognizer, utterances: Sequence[tuple[str, Media]], *, snr_db: float | None = None, adapt: bool = False
) -> Iterator[Transcript | ClipError]:
    """For each (speaker, media), in order, its transcript or why it has none."""
    groups: dict[object, list[int]] = defaultdict(list)
    for index, (speaker, _) in enumerate(utterances):
        groups[speaker if adapt else index].append(index)

    def transcribe(group: list[int]) -> dict[int, Transcript | ClipError]:
        found: dict[int, Transcript | ClipError] = {}
        takes = {}
        for index in group:
            try:
                takes[index] = _light(recognizer.read(utterances[index][1]))
            except ClipError as error:
                found[index] = error
        if takes:
            transcripts = recognizer.transcribe_takes(list(takes.values()), snr_db=snr_db, adapt=adapt)
            found.update(zip(takes, transcripts, strict=True))
        return found

    ready: dict[int, Transcript | ClipError] = {}
    with threadpool_limits(1), ThreadPoolExecutor(CORES) as threads:
        finished = threads.map(transcribe, groups.values())
        for index in tqdm(range(len(utterances)), desc="Transcribing", unit="utterance", delay=2, leave=False):
            while index not in ready:
                ready |= next(finished)
            yield ready.pop(index)


def _light(take: Take) -> Take:
    """Without the samples, since a talker's utterances are held together. A turning head is read from the pictures."""
    return replace(take, recordings={name: replace(one, samples=None) for name, one in take.recordings.items()})
