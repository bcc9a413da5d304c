"""Which detector a stream gets."""

from functools import cache

from avsr.arrays import Pixels
from avsr.errors import AvsrError
from avsr.tracking.detectors.base import Detector, Face
from avsr.tracking.detectors.viola_jones import ViolaJones
from avsr.tracking.detectors.yunet import YuNet, find_weights

_yunet = cache(YuNet)


def load_detector(name: str | None, view: str, origin: str = "") -> Detector:
    """The named detector, or the default for a view of footage with that origin."""
    if name is None:
        name = ViolaJones.name if view == "frontal" or origin == "synthetic" else YuNet.name
    if name == ViolaJones.name:
        return ViolaJones()
    if name == YuNet.name:
        return _yunet(find_weights())
    raise AvsrError(f'there is no detector "{name}"')


def find_view(image: Pixels, name: str | None, origin: str = "") -> tuple[str, Face] | None:
    """The view that a BGR picture shows and the talker's face, as `load_detector`'s choice for that view finds it."""
    if name is not None or origin == "synthetic":
        return load_detector(name, "auto", origin).find_view(image)
    faces = ViolaJones().detect(image, "frontal")
    if faces and faces[0].score >= 0.5:
        return "frontal", faces[0]
    if image.std() < 5:
        return None
    found = load_detector(None, "right").find_view(image)
    if found and found[0] == "frontal":
        return ("frontal", faces[0]) if faces else None
    return found
