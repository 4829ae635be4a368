"""Choosing a stage's insertion counts together, under a limit on their sum."""

import numpy as np


def likeliest_counts(log_probs: np.ndarray, least: int, most: int, rank: int = 0) -> list[int]:
    """The counts of this `rank` by likelihood, among those that add up to `least`...`most`.

    `log_probs[gap, count]` is -inf where a count is not allowed. If no counts reach `least`, the
    nearest sum will do. If none stay within `most`, nothing is inserted.
    """
    best = log_probs.argmax(axis=1)
    if rank == 0 and least <= best.sum() <= most:
        return best.tolist()
    # For each sum so far, the best few ways to reach it.
    ways: dict[int, list[tuple[float, list[int]]]] = {0: [(0.0, [])]}
    for gap in log_probs.tolist():
        longer: dict[int, list[tuple[float, list[int]]]] = {}
        for count, log_prob in enumerate(gap):
            for total, found in ways.items():
                if log_prob > -np.inf and total + count <= most:
                    extended = [(score + log_prob, [*counts, count]) for score, counts in found]
                    longer.setdefault(total + count, []).extend(extended)
        ways = {total: sorted(found, reverse=True)[: rank + 1] for total, found in longer.items()}
    if not ways:
        return [0] * len(log_probs)
    least = min(least, max(ways))
    ranked = sorted((way for n, found in ways.items() if n >= least for way in found), reverse=True)
    return ranked[min(rank, len(ranked) - 1)][1]
