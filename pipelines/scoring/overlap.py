"""How far one explanation's words agree with the held-out text's."""

from collections.abc import Sequence

from pipelines.assets import wordnet
from pipelines.scoring.bleu import bleu_statistics, corpus_bleu
from pipelines.scoring.meteor import meteor
from pipelines.scoring.places import Places
from pipelines.scoring.text import Words, scored_words


def row_statistics(hypothesis: str, references: Sequence[Places]) -> dict[str, float]:
    """One row's BLEU, METEOR and ROUGE-L (0 to 100), its `BLEU_STATISTICS`, and `wordnet`.

    `wordnet` is 1 if METEOR had synonyms, else 0: workers may differ in that.
    """
    ours = scored_words(hypothesis)
    statistics = bleu_statistics(ours, references)
    thesaurus = wordnet()
    return {
        **corpus_bleu(statistics),
        "meteor": max((meteor(ours, block, thesaurus) for block in references), default=0.0),
        "rouge_l": max((_rouge_l(ours, block) for block in references), default=0.0),
        **statistics,
        "wordnet": int(thesaurus is not None),
    }


def _rouge_l(hypothesis: Words, places: Places) -> float:
    """The F1 of the longest common subsequence (Lin 2004), with the best reference."""
    # A row of the usual table, as bits: a 0 stands where the common length grows by one.
    row = ones = sum(places.of_references)
    for found in filter(None, map(places.of_word.get, hypothesis)):
        matched = row & found
        row = ((row + matched) | (row - matched)) & ones
    return max(
        200 * (own & ~row).bit_count() / (len(hypothesis) + own.bit_count())
        for own in places.of_references
    )
