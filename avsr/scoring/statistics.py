"""Intervals for a word error rate, and tests of whether two systems differ."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from avsr.arrays import Floats, Ints
from avsr.errors import AvsrError
from avsr.scoring.errors import Alignment, WordErrors

RESAMPLES = 4000
"""A hundred resamples then lie beyond each end of a 95% interval."""
FEW_UTTERANCES = 1000
"""Up to this many, one table of resamples (16 MB at most) serves the hundreds of results of a sweep."""
BOUNDARY_WORDS = 2
"""MAPSSWE cuts where both systems got this many words in a row right."""


@dataclass(frozen=True)
class Difference:
    """The first system's WER minus the second's, in points, with its interval and two-sided p-value."""

    points: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class MatchedPairs:
    """The first system's errors minus the second's, over segments. The p-value is two-sided."""

    segments: int
    mean: float
    deviation: float
    z: float
    p_value: float


def interval(errors: WordErrors, *, level: float = 0.95, seed: int = 0) -> tuple[float, float]:
    """The percentile interval of the WER, from resampling utterances (Bisani and Ney, 2004)."""
    if not errors.words:
        return math.nan, math.nan
    return _percentiles(_resample(seed, errors.utterance_errors, errors.utterance_words)[0], level)


def paired_bootstrap(first: WordErrors, second: WordErrors, *, level: float = 0.95, seed: int = 0) -> Difference:
    """Compare two systems on the same utterances, in the same order, with the same resamples for both."""
    _check_paired(len(first.counts), len(second.counts))
    rates = _resample(seed, *(row for one in (first, second) for row in (one.utterance_errors, one.utterance_words)))
    differences = rates[0] - rates[1]
    tail = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    p_value = min(1.0, 2 * (int(tail) + 1) / (RESAMPLES + 1))
    return Difference(first.wer - second.wer, *_percentiles(differences, level), p_value)


def mapsswe(first: Sequence[Alignment], second: Sequence[Alignment]) -> MatchedPairs:
    """NIST's matched-pairs sentence-segment word error test (Gillick and Cox, 1989) on two systems' alignments."""
    _check_paired(len(first), len(second))
    differences = [gap for one, other in zip(first, second, strict=True) for gap in _segment_differences(one, other)]
    mean = float(np.mean(differences)) if differences else 0.0
    deviation = float(np.std(differences, ddof=1)) if len(differences) > 1 else 0.0
    # As in sc_stats, segments that do not vary are no evidence.
    z = mean / (deviation / math.sqrt(len(differences))) if deviation else 0.0
    return MatchedPairs(len(differences), mean, deviation, z, math.erfc(abs(z) / math.sqrt(2)))


def _check_paired(first: int, second: int) -> None:
    if first != second or not first:
        raise AvsrError(
            f"a paired test needs the same utterances from both systems, but they have {first} and {second}"
        )


def _resample(seed: int, *columns: Ints) -> Floats:
    """(systems, RESAMPLES) error rates, from each system's per-utterance errors and words in turn.

    Utterances with equal counts are interchangeable, so for a large corpus a resample is one multinomial draw over
    the distinct kinds, whose cost does not grow with the corpus. The order of the utterances never matters.
    """
    if len(columns[0]) <= FEW_UTTERANCES:
        counts = np.array(columns, np.float32)[:, np.lexsort(columns)]
        totals = (counts @ _times_drawn(seed, len(columns[0]))).astype(np.int64)
    else:
        shape = tuple(int(column.max()) + 1 for column in columns)
        kinds, sizes = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
        draws = np.random.default_rng(seed).multinomial(sizes.sum(), sizes / sizes.sum(), RESAMPLES)
        totals = np.array(np.unravel_index(kinds, shape)) @ draws.T
    return np.asarray(100 * totals[::2] / np.maximum(totals[1::2], 1))


@lru_cache(maxsize=4)
def _times_drawn(seed: int, utterances: int) -> Floats:
    """(utterances, RESAMPLES) how often each utterance is in each resample."""
    drawn = np.random.default_rng(seed).integers(utterances, size=(utterances, RESAMPLES))
    places = drawn * RESAMPLES + np.arange(RESAMPLES)
    return np.bincount(places.ravel(), minlength=places.size).reshape(places.shape).astype(np.float32)


def _percentiles(values: Floats, level: float) -> tuple[float, float]:
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def _errors_by_position(alignment: Alignment) -> list[int]:
    """Errors in the gap before the first reference word, at that word, in the next gap, and so on."""
    errors = [0]
    for said, heard in alignment:
        if said is None:
            errors[-1] += 1
        else:
            errors += [int(said != heard), 0]
    return errors


def _segment_differences(first: Alignment, second: Alignment) -> Iterator[int]:
    """The difference in errors within each stretch of an utterance where either system erred."""
    ours, theirs = _errors_by_position(first), _errors_by_position(second)
    if len(ours) != len(theirs):  # the systems matched alternatives of different lengths: keep the utterance whole
        ours, theirs = [sum(ours)], [sum(theirs)]
    difference, is_open, right_words = 0, False, 0
    for position, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        if one or other:
            difference, is_open, right_words = difference + one - other, True, 0
        else:
            right_words += position % 2
        if is_open and right_words == BOUNDARY_WORDS:
            yield difference
            difference, is_open = 0, False
    if is_open:
        yield difference
