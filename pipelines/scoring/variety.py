"""How much a system's explanations differ from one another."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Self

from pipelines.scoring.text import scored_words
from ucepic_core.seeds import stable_hash


@dataclass
class Variety:
    """Counts over explanations."""

    rows: int = 0
    # Hashes, since all of them meet on one worker.
    sentences: set[int] = field(default_factory=set)
    words: int = 0
    neighbours: int = 0
    unigrams: set[str] = field(default_factory=set)
    bigrams: set[str] = field(default_factory=set)
    features: Counter[Hashable] = field(default_factory=Counter)

    def add(self, texts: Iterable[str], features: Iterable[Iterable[Hashable]] = ()) -> None:
        rows = list(map(scored_words, texts))
        self.rows += len(rows)
        self.sentences.update(map(stable_hash, filter(None, set(rows))))
        self.words += sum(map(len, rows))
        self.neighbours += sum(len(words) - 1 for words in rows if words)
        self.unigrams.update(chain.from_iterable(rows))
        self.bigrams.update(map(" ".join, chain.from_iterable(map(pairwise, rows))))
        self.features.update(chain.from_iterable(map(set, features)))

    def merge(self, other: Self) -> None:
        self.rows += other.rows
        self.sentences |= other.sentences
        self.words += other.words
        self.neighbours += other.neighbours
        self.unigrams |= other.unigrams
        self.bigrams |= other.bigrams
        self.features.update(other.features)

    def totals(self, all_features: Set[Hashable]) -> dict[str, float]:
        """Distinct-n (Li et al. 2016), and USR, FCR and DIV (Li, Zhang and Chen 2021)."""
        # A feature in n explanations is shared by n-choose-2 pairs, so no pair need be visited.
        shared = sum(math.comb(rows, 2) for rows in self.features.values())
        return {
            "distinct_1": 100 * _ratio(len(self.unigrams), self.words),
            "distinct_2": 100 * _ratio(len(self.bigrams), self.neighbours),
            "usr": 100 * _ratio(len(self.sentences), self.rows),
            "fcr": 100 * _ratio(len(self.features.keys() & all_features), len(all_features)),
            "div": _ratio(shared, math.comb(self.rows, 2)),
        }


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
