"""BLEU (Papineni et al. 2002) from counts that add up over rows."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

from pipelines.scoring.places import Places
from pipelines.scoring.text import Words

BLEU_METRICS = ("bleu_1", "bleu_2", "bleu_2_authors")
BLEU_STATISTICS = ("matches_1", "matches_2", "ngrams_1", "ngrams_2", "length", "reference_length")


def bleu_statistics(hypothesis: Words, references: Sequence[Places]) -> dict[str, int]:
    length = len(hypothesis)
    unigrams, bigrams = _Matches(hypothesis), _Matches(pairwise(hypothesis))
    for block in references:
        found = [block.of_word.get(word, 0) for word in hypothesis]
        unigrams.allow(found, block)
        bigrams.allow((one << 1 & other for one, other in pairwise(found)), block)
    lengths = (own.bit_count() for block in references for own in block.of_references)
    return {
        "matches_1": unigrams.total,
        "matches_2": bigrams.total,
        # As in NLTK, a row too short to have an n-gram counts as one that misses.
        "ngrams_1": max(1, length),
        "ngrams_2": max(1, length - 1),
        "length": length,
        "reference_length": min(lengths, key=lambda n: (abs(n - length), n), default=0),
    }


def corpus_bleu(sums: Mapping[str, float]) -> dict[str, float]:
    """The `BLEU_METRICS` of some rows, from the sums of their `BLEU_STATISTICS`."""
    unigrams = sums["matches_1"] / max(sums["ngrams_1"], 1)
    bigrams = sums["matches_2"] / max(sums["ngrams_2"], 1)
    scale = 100 * brevity_penalty(sums["length"], sums["reference_length"])
    return {
        "bleu_1": scale * unigrams,
        "bleu_2": scale * math.sqrt(unigrams * bigrams),
        "bleu_2_authors": scale * bigrams,
    }


def brevity_penalty(length: float, reference_length: float) -> float:
    return math.exp(min(1 - reference_length / max(length, 1), 0))


class _Matches:
    """A hypothesis's n-gram counts no more often than any one reference has it."""

    def __init__(self, ngrams: Iterable[Hashable]) -> None:
        self._ngrams = list(ngrams)
        self._counts = Counter(self._ngrams)
        self._matched: dict[Hashable, int] = {}

    def allow(self, places: Iterable[int], block: Places) -> None:
        """`places` has those of each n-gram in turn."""
        for ngram, found in zip(self._ngrams, places, strict=True):
            if found:
                count = self._counts[ngram]
                if count > 1:
                    count = min(
                        count, max((found & own).bit_count() for own in block.of_references)
                    )
                self._matched[ngram] = max(count, self._matched.get(ngram, 0))

    @property
    def total(self) -> int:
        return sum(self._matched.values())
