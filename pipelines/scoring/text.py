"""The words that the lexical metrics count."""

import functools
import unicodedata

from ucepic_core.words import words

Words = tuple[str, ...]


@functools.lru_cache(maxsize=2**15)  # Every system is scored against the same references.
def scored_words(text: str) -> Words:
    """In lower case and without punctuation, as the UCEpic authors score."""
    return tuple(words(unicodedata.normalize("NFC", text)))
