"""Which detector a stream gets."""

from functools import cache

from avsr.tracking.detectors.base import Detector
from avsr.tracking.detectors.viola_jones import ViolaJones

_viola_jones = cache(ViolaJones)


def load_detector(name: str | None, view: str, origin: str = "") -> Detector:
    """The named detector, or the default for a view of footage with that origin."""
    return _viola_jones()
