"""How each metric is computed, in the words that go into metrics.json."""

from pipelines.scoring.bootstrap import RESAMPLES

_WORDS = "lower-cased words without punctuation"
_BLEU = f"as NLTK's corpus_bleu, unsmoothed, with all references, on {_WORDS}"

METHODS = {
    "bleu_1": f"Corpus BLEU of unigrams, {_BLEU}.",
    "bleu_2": f"Corpus BLEU with the geometric mean of unigram and bigram precision, {_BLEU}.",
    "bleu_2_authors": f"Corpus BLEU of bigrams alone (weights 0, 1), the UCEpic way, {_BLEU}.",
    "meteor": (
        f"Mean METEOR against the best reference, as NLTK's meteor_score, on {_WORDS}, "
        "matching equal words, Porter stems and, where WordNet is present, synonyms."
    ),
    "rouge_l": f"Mean F1 of the longest common subsequence with the best reference, on {_WORDS}.",
    "bertscore": (
        "Mean BERTScore F1 against the best reference, on the text as written, "
        "with no idf weights and no rescaling."
    ),
    "distinct_1": f"Distinct unigrams as a percentage of all explanations' unigrams, on {_WORDS}.",
    "distinct_2": f"Distinct bigrams as a percentage of all explanations' bigrams, on {_WORDS}.",
    "usr": f"Distinct non-empty explanations as a percentage of the rows, on {_WORDS}.",
    "fmr": (
        "Percentage of explanations with a feature of the held-out text, "
        "over the rows whose held-out text has any."
    ),
    "fcr": "Percentage of the data's features that occur in at least one explanation.",
    "div": "Mean number of features that two explanations share, over all pairs; lower is better.",
    "phrase_coverage": (
        "Mean percentage of the held-out text's keyphrases that the explanation has, "
        "over the rows whose held-out text has any."
    ),
    "aspect_coverage": (
        "Mean percentage of the held-out text's aspects that the explanation has, "
        "over the rows whose held-out text has any."
    ),
    "constraint_satisfaction": (
        "Percentage of explanations that hold their given phrases verbatim and in order."
    ),
    "copied": (
        "Percentage of explanations of which 80% of the words form one run in one of the item's "
        "reference reviews (48 at most)."
    ),
    "entailed": (
        "Percentage of explanations for which an NLI model, given the item's three nearest "
        "training sentences by TF-IDF as the premise, finds entailment the likeliest "
        "of its labels."
    ),
    "entailed_by_other_item": "The same, with another item's reviews: how often chance would do.",
    "words": "Mean number of words.",
    "new_words": "Mean number of words beyond those of the row's phrases.",
    "intervals": (
        f"95% percentile intervals of the difference between two systems, from {RESAMPLES} "
        "seeded Poisson resamples of the rows, the same for both."
    ),
}
