"""How far one explanation's words agree with the held-out text's."""

from collections.abc import Sequence

from pipelines.assets import wordnet
from pipelines.scoring.bleu import BLEU_METRICS, bleu_statistics, corpus_bleu
from pipelines.scoring.meteor import meteor
from pipelines.scoring.text import Words, scored_words

OVERLAP_METRICS = (*BLEU_METRICS, "meteor", "rouge_l")


def row_statistics(hypothesis: str, references: Sequence[str]) -> dict[str, float]:
    """One row's `OVERLAP_METRICS` (0 to 100), its `BLEU_STATISTICS`, and `wordnet`.

    `wordnet` is 1 if METEOR had synonyms, else 0: workers may differ in that.
    """
    ours = scored_words(hypothesis)
    theirs = [words for words in map(scored_words, references) if words]
    statistics = bleu_statistics(ours, theirs)
    thesaurus = wordnet()
    return {
        **corpus_bleu(statistics),
        "meteor": meteor(ours, theirs, thesaurus),
        "rouge_l": max((_rouge_l(ours, reference) for reference in theirs), default=0.0),
        **statistics,
        "wordnet": int(thesaurus is not None),
    }


def _rouge_l(hypothesis: Words, reference: Words) -> float:
    """The F1 of the longest common subsequence (Lin 2004)."""
    places: dict[str, int] = {}
    for place, word in enumerate(hypothesis):
        places[word] = places.get(word, 0) | 1 << place
    # A row of the usual table, as bits: a 0 stands where the common length grows by one.
    row = ones = (1 << len(hypothesis)) - 1
    for word in reference:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & ones
    common = len(hypothesis) - row.bit_count()
    return 200 * common / (len(hypothesis) + len(reference))
