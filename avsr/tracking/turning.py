"""The frames in which a head turns from one view to another."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from avsr.arrays import Array, Floats, Pixels
from avsr.features.dct import ROI_SIZE
from avsr.features.timing import moving_average
from avsr.media import Frame
from avsr.tracking.follower import cut_roi
from avsr.tracking.geometry import Pose, crop_around

SLANT_SECONDS = 0.06  # on each side of a turn, a face still matches one view's template, but is seen at a slant
LONGEST_GAP_SECONDS = 0.4  # a face that was lost for longer may have been anywhere


def eased(yaw: Floats, period: float) -> Floats:
    """The views' angles, passing gradually from one to the next."""
    return moving_average(yaw[:, None], 2 * SLANT_SECONDS / period)[:, 0].round(1)


def gaps_in_turns(times: Floats, found: Array, yaw: Floats) -> Array:
    """(frames,) whether a frame lies in a short gap between two views, where no template matched."""
    seen = np.flatnonzero(found)
    place = np.searchsorted(seen, np.arange(len(times)))
    before, after = seen.take(place - 1, mode="clip"), seen.take(place, mode="clip")
    return np.asarray(~found & (yaw[before] != yaw[after]) & (times[after] - times[before] < LONGEST_GAP_SECONDS))


def cut_gaps(frames: Iterable[Frame], gaps: Array, times: Floats, windows: Array) -> Pixels:
    """The ROIs of the `gaps`, on the straight way between the (frames, 2) windows that are not NaN."""
    found, rois = ~np.isnan(windows[:, 0]), []
    for frame, wanted in islice(zip(frames, gaps, strict=True), np.flatnonzero(gaps)[-1] + 1):
        if wanted:
            window = Pose(*(complex(np.interp(frame.time, times[found], part)) for part in windows[found].T))
            crop = crop_around(frame.luma, window.origin, ROI_SIZE * abs(window.axis), abs(window.axis) / 2)
            rois.append(cut_roi(crop, window, frame.full_range))
    return np.array(rois)
