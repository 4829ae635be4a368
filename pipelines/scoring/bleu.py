"""BLEU (Papineni et al. 2002) from counts that add up over rows."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pipelines.scoring.text import Words

BLEU_METRICS = ("bleu_1", "bleu_2", "bleu_2_authors")
BLEU_STATISTICS = ("matches_1", "matches_2", "ngrams_1", "ngrams_2", "length", "reference_length")


def bleu_statistics(hypothesis: Words, references: Sequence[Words]) -> dict[str, int]:
    length = len(hypothesis)
    return {
        "matches_1": clipped_matches(hypothesis, references),
        "matches_2": clipped_matches(pairwise(hypothesis), map(pairwise, references)),
        # As in NLTK, a row too short to have an n-gram counts as one that misses.
        "ngrams_1": max(1, length),
        "ngrams_2": max(1, length - 1),
        "length": length,
        "reference_length": min(
            map(len, references), key=lambda other: (abs(other - length), other), default=0
        ),
    }


def corpus_bleu(sums: Mapping[str, float]) -> dict[str, float]:
    """The `BLEU_METRICS` of some rows, from the sums of their `BLEU_STATISTICS`."""
    scores = bleu_scores(np.array([sums[name] for name in BLEU_STATISTICS], dtype=float))
    return dict(zip(BLEU_METRICS, scores.tolist(), strict=True))


def bleu_scores(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """`corpus_bleu` for many corpora: a row of statistics in, a row of metrics out."""
    matches_1, matches_2, ngrams_1, ngrams_2, length, reference_length = sums.T
    unigrams = matches_1 / np.maximum(ngrams_1, 1)
    bigrams = matches_2 / np.maximum(ngrams_2, 1)
    brevity = np.exp(np.minimum(1 - reference_length / np.maximum(length, 1), 0))
    return (100 * brevity * np.array([unigrams, np.sqrt(unigrams * bigrams), bigrams])).T


def clipped_matches(ngrams: Iterable[Hashable], references: Iterable[Iterable[Hashable]]) -> int:
    """An n-gram counts no more often than any one reference has it."""
    counts = Counter(ngrams)
    allowed: Counter[Hashable] = Counter()
    for reference in references:
        if shared := [ngram for ngram in reference if ngram in counts]:
            allowed |= Counter(shared)
    return (counts & allowed).total()
