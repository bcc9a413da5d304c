"""Folders laid out like the public corpora."""

import shutil

from avsr.corpus.synthetic.generator import write_clip

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def touch(folder, *names):
    """Empty files, for importers that only read names."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def lombard_replica(folder, *, talkers=2, sentences=10, side="right"):
    """Lombard GRID's layout, filled with synthetic clips that all differ.

    The synthetic talkers say only digits, so a clip has a digit standing in for each word of its GRID name.
    """
    root = folder / "lombardgrid"
    for part in ("front", "side", "audio"):
        (root / part).mkdir(parents=True)
    slots = ("bl", "bg", "ab", "cd", "12", "an")
    for talker in range(talkers):
        for number in range(sentences):
            choices = [(number * 27 + talker * 13) >> position & 1 for position in range(len(slots))]
            code = "".join(slot[choice] for slot, choice in zip(slots, choices, strict=True))
            words = [DIGITS[(2 * position + choice) % 10] for position, choice in enumerate(choices)]
            name = f"s{talker + 2}_{'lp'[number % 2]}_{code}"
            write_clip(root / "audio" / f"{name}.wav", words, talker=talker)
            for part, camera in (("front", "frontal"), ("side", side)):
                clip = write_clip(root / part / f"{name}.mp4", words, camera=camera, talker=talker)
                shutil.move(clip, clip.with_suffix(".mov"))
    return folder
