"""Bringing streams to one frame rate, by timestamp."""

from collections.abc import Sequence

import cv2
import numpy as np

from avsr.arrays import Floats
from avsr.jit import inner_loop
from avsr.recording import Recording


def timeline(recordings: Sequence[Recording], rate: float) -> Floats:
    """Evenly spaced times that span all the recordings, in step with the first one's first frame."""
    if not recordings:
        return np.zeros(0)
    anchor = float(recordings[0].times[0])
    first = round((min(float(recording.times[0]) for recording in recordings) - anchor) * rate)
    last = round((max(float(recording.times[-1]) for recording in recordings) - anchor) * rate)
    return anchor + np.arange(first, last + 1) / rate


def resample(frames: Floats, times: Floats, new_times: Floats) -> Floats:
    """Interpolate (frames, dims) values linearly, holding the first and the last beyond the ends."""
    out = np.empty((len(new_times), frames.shape[1]), np.float32)
    _blend(np.array(frames, np.float32, order="C"), np.interp(new_times, times, np.arange(len(times))), out)
    return out


@inner_loop
def _blend(frames: Floats, positions: Floats, out: Floats) -> None:
    for i in range(len(positions)):
        below = int(positions[i])
        before, after, share = frames[below], frames[min(below + 1, len(frames) - 1)], np.float32(positions[i] - below)
        for d in range(len(before)):
            out[i, d] = before[d] + share * (after[d] - before[d])


def splice(frames: Floats, window: int) -> Floats:
    """Each frame with `window` neighbours on each side, end to end. The first and last frames repeat."""
    neighbours = np.arange(len(frames))[:, None] + np.arange(-window, window + 1)
    return frames.take(neighbours, axis=0, mode="clip").reshape(len(frames), -1)


def moving_average(frames: Floats, span: float) -> Floats:
    """Of (frames, dims) values, over about `span` frames. The first and last frames repeat."""
    size = (1, 2 * round(span / 2) + 1)
    return np.asarray(cv2.blur(np.asarray(frames, np.float32), size, borderType=cv2.BORDER_REPLICATE))
