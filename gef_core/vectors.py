"""Word vectors in GloVe's text format: a word and its numbers on each line."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor


def read_vectors(lines: Iterable[str], words: Mapping[str, int], size: int) -> dict[int, Tensor]:
    """The vector of each token that is one of the file's words. A ValueError names a bad line."""
    found = {}
    for number, line in enumerate(lines, 1):
        word, *values = line.rstrip().split(" ")
        # Some of GloVe's entries, such as ". . .", hold spaces, and word2vec starts with its shape.
        if word not in words or not values or (number == 1 and len(values) == 1 != size):
            continue
        try:
            vector = torch.tensor(list(map(float, values)))
        except ValueError:
            if len(values) > size:
                continue
            raise ValueError(f"line {number} holds something other than numbers") from None
        if len(vector) != size or not vector.isfinite().all():
            raise ValueError(f"line {number} has {len(vector)} numbers, not {size} finite ones")
        found[words[word]] = vector
    if not found:
        raise ValueError("it has none of the reviews' words")
    return found
