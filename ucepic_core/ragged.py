"""Many sequences in one flat array, which numpy and Arrow share without a copy."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Ragged:
    values: np.ndarray
    lengths: np.ndarray

    def take(self, rows: np.ndarray) -> "Ragged":
        starts, lengths = (np.cumsum(self.lengths) - self.lengths)[rows], self.lengths[rows]
        return Ragged(self.values[count_from(starts, lengths)], lengths)

    def tolist(self) -> list[list[int]]:
        return [row.tolist() for row in np.split(self.values, np.cumsum(self.lengths))[:-1]]


def count_from(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for each pair, joined."""
    offsets = np.cumsum(lengths) - lengths
    return np.arange(lengths.sum()) + np.repeat(starts - offsets, lengths)


def by_length(texts: Sequence[Sized], tokens: int) -> Iterator[list[int]]:
    """The numbers of texts of like length, so that a batch has little padding."""
    order = sorted(range(len(texts)), key=lambda n: -len(texts[n]))
    start = 0
    while start < len(order):
        batch = order[start : start + max(1, tokens // max(1, len(texts[order[start]])))]
        start += len(batch)
        yield batch
