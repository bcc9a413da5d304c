"""What the front end keeps of one stream of one utterance."""

from dataclasses import dataclass

from avsr.arrays import Array, Floats, Pixels


@dataclass(frozen=True)
class Source:
    """How to read a stream. It is part of the cache key and of a saved model."""

    kind: str
    """`audio`, `features` (precomputed), or a camera's view: `frontal`, `right`, `left`, `auto` or `mouth`."""
    detector: str | None = None
    """A detector's name, or None for the view's default."""
    contours: bool = False
    """Whether to trace the lips as well."""


@dataclass(frozen=True)
class Recording:
    """The bulky fields are None where the stream has none, or where they were not asked for."""

    times: Floats
    """(frames,) seconds from the start of the clip, rising."""
    features: Floats
    """(frames, dims) float32: 100 DCT coefficients, 40 audio values, or what a feature file held."""
    confidence: Floats
    """(frames,) float32 from 0 to 1. Zero means that there is nothing to see or hear."""
    yaw: Floats | None = None
    """(frames,) float32 degrees: the view that each frame was cut for. 0 is frontal, +90 right and -90 left.

    The frames of a turn lie between these.
    """
    rois: Pixels | None = None
    """(frames, 32, 32) mouth pictures."""
    contours: Floats | None = None
    """(frames, points, 2) lip outlines, in ROI pixels."""
    samples: Array | None = None
    """(samples,) int16 at 16 kHz; sample 0 is at the start of the clip."""
    detector: str = ""
    origin: str = ""
    """`synthetic` or `simulated` where the file says so."""
