"""Where each word of a row's references stands. BLEU, METEOR and ROUGE-L all read this index."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pipelines.scoring.text import Words, porter_stem, scored_words

# Without users, an item's thousands of reviews can be one row's references, and wide ints are slow.
_BLOCK = 32


class Places:
    """The references lie end to end, a bit to a word, so that a set of places is an int.

    An unused bit follows each reference, so no bigram and no carry crosses into the next.
    """

    def __init__(self, references: Iterable[Words]) -> None:
        self.of_word: dict[str, int] = defaultdict(int)
        self.of_stem: dict[str, int] = defaultdict(int)
        self.of_references: list[int] = []
        bit = 1
        for words in references:
            self.of_references.append((bit << len(words)) - bit)
            for word in words:
                self.of_word[word] |= bit
                bit <<= 1
            bit <<= 1
        for word, places in self.of_word.items():
            self.of_stem[porter_stem(word)] |= places


def indexed(references: Iterable[str]) -> Sequence[Places]:
    """The references that have any words, some to a block."""
    texts = list(filter(None, map(scored_words, references)))
    return [Places(texts[start : start + _BLOCK]) for start in range(0, len(texts), _BLOCK)]
