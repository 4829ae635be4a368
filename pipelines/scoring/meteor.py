"""METEOR (Banerjee and Lavie 2005) with NLTK's values, but each word is looked up only once."""

import functools
import threading
from collections.abc import Sequence, Set

from nltk.corpus.reader import WordNetCorpusReader
from nltk.stem import PorterStemmer

from pipelines.scoring.text import Words

_ALPHA, _BETA, _GAMMA = 0.9, 3, 0.5

_stem = functools.lru_cache(maxsize=2**17)(PorterStemmer().stem)
_wordnet_lock = threading.Lock()  # The reader seeks in open files, and a worker has many threads.


def meteor(
    hypothesis: Words, references: Sequence[Words], wordnet: WordNetCorpusReader | None
) -> float:
    """Against the best reference. Without `wordnet`, only equal words and stems match."""
    stems = _stems(hypothesis)
    rounds = (
        [{word} for word in hypothesis],
        [{stem} for stem in stems],
        [_synonyms(stem, wordnet) for stem in stems],  # NLTK looks up the stem, not the word.
    )
    return max(
        (_score(_align(rounds, words), len(hypothesis), len(words)) for words in references),
        default=0.0,
    )


def _align(rounds: Sequence[Sequence[Set[str]]], reference: Words) -> dict[int, int]:
    """Maps places in the hypothesis to places in the reference, greedily and from the end.

    Each round lists, for every word of the hypothesis, the forms that it may match.
    """
    stems = _stems(reference)
    free = list(reversed(range(len(reference))))
    alignment: dict[int, int] = {}
    for accepted, forms in zip(rounds, (reference, stems, stems), strict=True):
        offered = {forms[place] for place in free}
        for ours in reversed(range(len(accepted))):
            if ours in alignment or offered.isdisjoint(accepted[ours]):
                continue
            theirs = next((place for place in free if forms[place] in accepted[ours]), None)
            if theirs is not None:
                alignment[ours] = theirs
                free.remove(theirs)
    return alignment


@functools.lru_cache(maxsize=1024)  # Every system is scored against the same references.
def _stems(words: Words) -> Words:
    return tuple(map(_stem, words))


def _score(alignment: dict[int, int], length: int, reference_length: int) -> float:
    if not (matches := len(alignment)):
        return 0.0
    f_mean = matches / (_ALPHA * reference_length + (1 - _ALPHA) * length)
    chunks = sum(alignment.get(ours - 1) != theirs - 1 for ours, theirs in alignment.items())
    return 100 * f_mean * (1 - _GAMMA * (chunks / matches) ** _BETA)


@functools.lru_cache(maxsize=2**17)
def _synonyms(word: str, wordnet: WordNetCorpusReader | None) -> frozenset[str]:
    if wordnet is None:
        return frozenset()
    with _wordnet_lock:
        return frozenset(name for sense in wordnet.synsets(word) for name in sense.lemma_names())
