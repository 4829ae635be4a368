"""BLEU (Papineni et al. 2002) from counts that add up over rows."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from pipelines.scoring.places import Places
from pipelines.scoring.text import Words

BLEU_METRICS = ("bleu_1", "bleu_2", "bleu_2_authors")
BLEU_STATISTICS = ("matches_1", "matches_2", "ngrams_1", "ngrams_2", "length", "reference_length")


def bleu_statistics(hypothesis: Words, places: Places) -> dict[str, int]:
    length, references = len(hypothesis), places.of_references
    found = [places.of_word.get(word, 0) for word in hypothesis]
    return {
        "matches_1": _clipped(found, references),
        "matches_2": _clipped((one << 1 & other for one, other in pairwise(found)), references),
        # As in NLTK, a row too short to have an n-gram counts as one that misses.
        "ngrams_1": max(1, length),
        "ngrams_2": max(1, length - 1),
        "length": length,
        "reference_length": min(
            map(int.bit_count, references), key=lambda n: (abs(n - length), n), default=0
        ),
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


def _clipped(ngrams: Iterable[int], references: Sequence[int]) -> int:
    """An n-gram, given as its places, counts no more often than any one reference has it."""
    return sum(
        min(count, max((found & own).bit_count() for own in references)) if count > 1 else 1
        for found, count in Counter(filter(None, ngrams)).items()
    )
