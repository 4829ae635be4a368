"""Paired bootstrap intervals (Koehn 2004) of the difference between two systems.

Both systems give the same rows in the same order. Sort them by a key first: the resamples depend
on the seed and on that order.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipelines.scoring.bleu import BLEU_METRICS, BLEU_STATISTICS, bleu_scores

RESAMPLES = 1000


class Interval(NamedTuple):
    """Ours minus theirs, and the bounds of its 95% percentile interval."""

    difference: float
    low: float
    high: float


def mean_interval(ours: ArrayLike, theirs: ArrayLike, *, seed: int) -> Interval | None:
    """For the mean of a per-row metric, over the rows where neither is None or NaN, if any."""
    pairs = np.column_stack([np.asarray(ours, float), np.asarray(theirs, float)])
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    if not len(pairs):
        return None
    means = _resampled_sums(pairs, seed) / len(pairs)
    return _interval(means[:, 0] - means[:, 1])


def bleu_intervals(
    ours: Mapping[str, ArrayLike], theirs: Mapping[str, ArrayLike], *, seed: int
) -> dict[str, Interval]:
    """For each corpus BLEU, from a column for each of the `BLEU_STATISTICS`."""
    columns = [system[name] for system in (ours, theirs) for name in BLEU_STATISTICS]
    our_sums, their_sums = np.hsplit(_resampled_sums(np.array(columns, float).T, seed), 2)
    differences = bleu_scores(our_sums) - bleu_scores(their_sums)
    return dict(zip(BLEU_METRICS, map(_interval, differences.T), strict=True))


def _resampled_sums(rows: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    """The column sums of the rows as they are, then of each resample."""
    random, size = np.random.default_rng(seed), len(rows)
    draws = (
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
    )
    return np.array([rows.sum(axis=0), *(times @ rows for times in draws)])


def _interval(differences: NDArray[np.float64]) -> Interval:
    low, high = np.percentile(differences[1:], [2.5, 97.5])
    return Interval(float(differences[0]), float(low), float(high))
