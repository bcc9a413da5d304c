"""Writing the built-in corpus. Each talker, utterance and camera has its own random numbers, so order is no matter."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from avsr.blocks import LocalBlocks
from avsr.corpus.encoding import named_random, write_sound, write_video
from avsr.corpus.manifest import Utterance, write_manifest
from avsr.corpus.replacing import corpus_folder, replacing
from avsr.corpus.synthetic.camera import SIZE, Camera, film, find_camera
from avsr.corpus.synthetic.performance import FRAME_RATE, Performance, Talker, choose_talker, perform
from avsr.corpus.synthetic.speech import DIGITS
from avsr.errors import AvsrError
from avsr.files import Location, absolute

VERSION = 2  # raise it whenever the same seed gives other files
ORIGIN = "synthetic"
TALKERS, UTTERANCES, CAMERAS = 6, 360, ("frontal", "right")
MAX_UTTERANCES = 100_000  # about 25 GB from two cameras
SPLITS = ("train", "train", "heldout", "train", "train", "test")
FEWEST_WORDS, MOST_WORDS = 3, 6
CRF = 24


def generate(
    folder: Location,
    *,
    seed: int = 0,
    talkers: int = TALKERS,
    utterances: int = UTTERANCES,
    cameras: Sequence[str] = CAMERAS,
) -> Path:
    """Write a synthetic corpus of `utterances` digit strings in all, and return the path of its manifest.

    The manifest is written last: where it exists, the corpus is whole.
    """
    if not 1 <= utterances <= MAX_UTTERANCES:
        raise AvsrError(f"utterances is {utterances}; choose from 1 to {MAX_UTTERANCES:,}")
    if not 1 <= talkers <= utterances:
        raise AvsrError(f"talkers is {talkers}; choose from 1 to the number of utterances, {utterances}")
    views = {name: find_camera(name) for name in cameras}
    manifest = corpus_folder(folder) / "corpus.csv"
    clips = Path(absolute(manifest.parent / "clips"))
    script = list(_script(clips, seed, talkers, utterances, list(views)))
    with replacing(manifest):
        clips.mkdir(parents=True, exist_ok=True)
        recorded = LocalBlocks(script).results(partial(_record, seed=seed, cameras=list(views.values())))
        rows = list(tqdm(recorded, "synthetic corpus", utterances, unit="utterance", disable=None))
        write_manifest(manifest, rows, {"audio": "audio"} | {name: view.kind for name, view in views.items()})
    return manifest


def write_clip(
    path: Location, words: Sequence[str], *, camera: str = "frontal", seed: int = 0, talker: int = 0
) -> Path:
    """Write one utterance by a talker of the corpus with this seed: sound alone to a `.wav` path, else an MP4 file.

    Clips that differ only in `camera` are synchronous.
    """
    path = Path(path)
    if unknown := [word for word in words if word not in DIGITS]:
        raise AvsrError(f'the synthetic talkers cannot say "{unknown[0]}": give a list of {", ".join(DIGITS)}')
    performance = perform(_talker(seed, talker), words, named_random(seed, talker, *words))
    if path.suffix == ".wav":
        write_sound(path, performance.samples, origin=ORIGIN)
    else:
        _write_film(path, performance, find_camera(camera), named_random(seed, talker, *words, camera))
    return path


def _script(clips: Path, seed: int, talkers: int, count: int, cameras: list[str]) -> Iterator[tuple[int, Utterance]]:
    """Each utterance with its talker's number. Talkers take turns, and each goes through all the splits."""
    packs = {split: _deal(named_random(seed, "words", split)) for split in SPLITS}
    for index in range(count):
        take, talker = divmod(index, talkers)
        speaker, split = f"t{talker + 1}", SPLITS[(take + talker) % len(SPLITS)]
        name = f"{speaker}_{take + 1:03}"
        media = {"audio": f"{clips / name}.wav"} | {camera: f"{clips / name}_{camera}.mp4" for camera in cameras}
        yield talker, Utterance(name, speaker, split, next(packs[split]), media)


def _record(line: tuple[int, Utterance], seed: int, cameras: list[Camera]) -> Utterance:
    talker, utterance = line
    performance = perform(_talker(seed, talker), utterance.words, named_random(seed, utterance.id))
    write_sound(Path(utterance.media["audio"]), performance.samples, origin=ORIGIN)
    for camera in cameras:
        _write_film(
            Path(utterance.media[camera.name]), performance, camera, named_random(seed, utterance.id, camera.name)
        )
    return utterance


def _write_film(path: Path, performance: Performance, camera: Camera, random: np.random.Generator) -> None:
    frames = ((index / FRAME_RATE, picture) for index, picture in enumerate(film(performance, camera, random)))
    write_video(path, frames, performance.samples, size=SIZE, rate=FRAME_RATE, crf=CRF, origin=ORIGIN)


def _deal(random: np.random.Generator) -> Iterator[tuple[str, ...]]:
    """Endless digit strings, dealt from shuffled packs so that even a small split has every word."""
    pack: list[str] = []
    while True:
        length = random.integers(FEWEST_WORDS, MOST_WORDS + 1)
        if len(pack) < length:
            pack += random.permutation(list(DIGITS)).tolist()
        yield tuple(pack[:length])
        del pack[:length]


@lru_cache(maxsize=16)
def _talker(seed: int, number: int) -> Talker:
    return choose_talker(named_random(seed, "talker", number))
