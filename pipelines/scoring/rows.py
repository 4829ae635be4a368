"""One explanation and its baselines, scored against the pair's held-out review."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pipelines.scoring.baselines import HUMAN, OURS, baseline_texts
from pipelines.scoring.content import coverage, feature_match, satisfies
from pipelines.scoring.overlap import row_statistics
from ucepic_core.aspects import Aspects
from ucepic_core.corpus import Sentence
from ucepic_core.references import Evidence
from ucepic_core.words import copied, find_any, words

# What a baseline's row has of the explanation's.
_SHARED = ("user_id", "item_id", "mode", "keyphrases", "aspect_id", "gold")


def references_of(gold: str | None, held_out: Sequence[Sentence]) -> Sequence[Sentence]:
    """The sentence that a gold constraint came from, or else all of the review's."""
    return [sentence for sentence in held_out if sentence.text == gold][:1] or held_out


@dataclass(frozen=True)
class ItemScorer:
    evidence: Sequence[Evidence]
    aspects: Aspects

    def __call__(
        self, row: Mapping[str, Any], held_out: Sequence[Sentence]
    ) -> Iterator[dict[str, Any]]:
        """A row of `scores` for each system, with its `references`."""
        gold = references_of(row["gold"], held_out)
        references = [sentence.text for sentence in gold]
        gold_phrases = {phrase.lower() for sentence in gold for phrase in sentence.keyphrases}
        gold_features = self.aspects.find(" . ".join(references))
        phrases = row["keyphrases"] or list(self.aspects.find(row["explanation"]))
        texts = {OURS: row["explanation"], **baseline_texts(phrases, self.evidence, references)}
        for system, text in texts.items():
            features = self.aspects.find(text)
            scores = {
                **(row if system == OURS else {name: row[name] for name in _SHARED}),
                "system": system,
                "explanation": text,
                "references": references,
                "features": list(features),
                "words": len(words(text)),
                "copied": 100.0 * copied(text, self._reviews),
            }
            if system != HUMAN:
                found = {phrase for phrase in gold_phrases if find_any([phrase], text)}
                scores |= row_statistics(text, references) | {
                    "new_words": max(scores["words"] - len(words(" ".join(row["keyphrases"]))), 0),
                    "phrase_coverage": coverage(found, gold_phrases),
                    "aspect_coverage": coverage(
                        set(features.values()), set(gold_features.values())
                    ),
                    "fmr": feature_match(features.keys(), gold_features.keys()),
                    "constraint_satisfaction": _satisfaction(text, row, features),
                }
            yield scores

    @cached_property
    def _reviews(self) -> list[str]:
        sentences = defaultdict(list)
        for e in self.evidence:
            sentences[e.review_id].append(e.sentence.text)
        return [" ".join(own) for own in sentences.values()]


def _satisfaction(text: str, row: Mapping[str, Any], features: Mapping[str, int]) -> float | None:
    if row["keyphrases"]:
        return 100.0 * satisfies(text, row["keyphrases"])
    return None if row["aspect_id"] is None else 100.0 * (row["aspect_id"] in features.values())
