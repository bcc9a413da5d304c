"""Which detector a stream gets."""

from functools import cache, lru_cache
from pathlib import Path

from avsr.arrays import Pixels
from avsr.errors import AvsrError
from avsr.tracking.detectors.base import VIEWS, Detector, Face
from avsr.tracking.detectors.localiser.storage import load_localiser
from avsr.tracking.detectors.refine import symmetry
from avsr.tracking.detectors.viola_jones import CERTAIN, ViolaJones
from avsr.tracking.detectors.yunet import YuNet, find_weights

FRONTAL_SYMMETRY = 0.45  # frontal faces have about 0.7; the frontal cascade's false alarms on profiles, mostly far less

_yunet = cache(YuNet)


def load_detector(name: str | None, view: str, origin: str = "") -> Detector:
    """The named detector, or the default for a view of footage with that origin."""
    if name is None:
        name = ViolaJones.name if view == "frontal" or origin == "synthetic" else YuNet.name
    if name == ViolaJones.name:
        return ViolaJones()
    if name == YuNet.name:
        return _yunet(find_weights())
    path = Path(name).expanduser()
    if not path.is_file():
        raise AvsrError(f'there is no detector "{name}"; choose viola-jones, yunet, or a file from `avsr localiser`')
    localiser = _localiser(path.resolve(), path.stat().st_mtime_ns)
    if view in VIEWS:
        localiser.check_view(view)
    return localiser


@lru_cache(maxsize=4)
def _localiser(path: Path, _modified: int) -> Detector:
    return load_localiser(path)


def find_view(image: Pixels, name: str | None, origin: str = "") -> tuple[str, Face] | None:
    """The view that a BGR picture shows and the talker's face, as `load_detector`'s choice for that view finds it."""
    if name is not None or origin == "synthetic":
        return load_detector(name, "auto", origin).find_view(image)
    # Frontal footage must not need YuNet's weights, so a face that is plainly frontal settles it.
    frontal = next((("frontal", face) for face in ViolaJones().detect(image, "frontal")), None)
    if frontal and _plainly_frontal(image, frontal[1]):
        return frontal
    found = load_detector(None, "right").find_view(image)
    return frontal if found and found[0] == "frontal" else found


def _plainly_frontal(image: Pixels, face: Face) -> bool:
    eyes = complex(*face.points["eye_left"]), complex(*face.points["eye_right"])
    return face.score >= CERTAIN and symmetry(image, *eyes) >= FRONTAL_SYMMETRY
