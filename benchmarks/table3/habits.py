"""What the paper's metrics hide: how long the texts are, and how often they are plainly broken."""

import re
from collections.abc import Sequence
from statistics import fmean

from benchmarks.table3.scores import as_authors

HABITS = ("words", "% with the phrase", "% with a word twice in a row", "% opening on punctuation")
_DOUBLED = re.compile(r"\b(\w+)\s+\1\b", re.IGNORECASE)
_OPENS_ON_PUNCTUATION = re.compile(r"\s*[^\w\s]")


def habits(texts: Sequence[str], phrases: Sequence[str]) -> tuple[float, ...]:
    """In the order of HABITS. Each text has one phrase."""
    words = [as_authors(text) for text in texts]
    return (
        fmean(len(own.split()) for own in words),
        100 * fmean(f" {as_authors(p)} " in f" {w} " for p, w in zip(phrases, words, strict=True)),
        100 * fmean(bool(_DOUBLED.search(text)) for text in texts),
        100 * fmean(bool(_OPENS_ON_PUNCTUATION.match(text)) for text in texts),
    )
