"""What one explanation holds: its constraints, the held-out text's features, a review's words."""

import math
from collections.abc import Hashable, Iterable, Sequence, Set

from pipelines.scoring.text import scored_words
from ucepic_core.words import phrase_spans

_COPIED_PERCENT = 80


def satisfies(text: str, phrases: Sequence[str]) -> bool:
    """Whether the phrases stand in `text` verbatim, in order, and not inside longer words."""
    return phrase_spans(tuple(phrases), text) is not None


def coverage(found: Set[Hashable], held_out: Set[Hashable]) -> float | None:
    """The percentage of the held-out keyphrases or aspects found. None if there are none."""
    return 100 * len(found & held_out) / len(held_out) if held_out else None


def feature_match(found: Set[Hashable], held_out: Set[Hashable]) -> float | None:
    """100 if any held-out feature is found, else 0. None if there are none.

    The mean is the feature matching ratio of PETER, whose rows have one feature each.
    """
    return 100.0 * bool(found & held_out) if held_out else None


def copied(text: str, reviews: Iterable[str]) -> bool:
    """Whether 80% of the words of `text` form one run in one of the reviews."""
    words = scored_words(text)
    if not words:
        return False
    length = math.ceil(len(words) * _COPIED_PERCENT / 100)
    runs = [_spaced(words[start : start + length]) for start in range(len(words) - length + 1)]
    spaced_reviews = (_spaced(scored_words(review)) for review in reviews)
    return any(run in review for review in spaced_reviews for run in runs)


def _spaced(words: Sequence[str]) -> str:
    """With a space at both ends, so that a substring is a run of whole words."""
    return f" {' '.join(words)} "
