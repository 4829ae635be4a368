"""The planner: which of an item's praised, well-supported features to tell this user about."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from ucepic_core.aspects import Aspects
from ucepic_core.lexicon import Lexicon
from ucepic_core.references import Evidence, nearest
from ucepic_core.style import is_favourable, names_a_feature
from ucepic_core.words import content_stems, find_any, stem, words

# Beside the sentence that a plan comes from, those that say most nearly the same.
_EVIDENCE_SENTENCES = 3
# Keeps users with the same tastes from all getting the same plan.
_VARIETY = 0.6
_MAX_PLANS = 6
# Phrases that a reviewer joined in a whole sentence are the easiest to join again.
_WHOLE_SENTENCE = 0.4
_CLAUSE_BREAK = re.compile(r"[;:()]|\.{2,}| - |(?=\b(?:but|though|although|however)\b)", re.I)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What one explanation must say, and the sentences that it may draw on."""

    phrases: tuple[str, ...]
    # In aspect mode the model finds its own words, and `phrases` serve only a fallback.
    aspect_id: int | None = None
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class _Feature:
    phrase: str
    merit: float
    aspect_id: int | None


@dataclass(frozen=True, kw_only=True)
class ItemPlanner:
    """Plans for one item. What does not depend on the user is worked out once."""

    evidence: Sequence[Evidence]
    lexicon: Lexicon
    aspects: Aspects
    banned: Collection[str] = ()
    max_phrases: int = 3

    def lexical(self, user: Sequence[str], rng: random.Random) -> list[Plan]:
        """Plans from the best down. A plan's phrases come from one sentence, so they fit together."""
        return [self._plan(source, chosen) for source, chosen in self._ranked(user, rng, None)]

    def by_aspect(
        self, user: Sequence[str], rng: random.Random, aspect_id: int | None = None
    ) -> list[Plan]:
        """Plans for the aspect given, or else for those that suit the user."""
        wanted = range(len(self.aspects)) if aspect_id is None else [aspect_id]
        return [
            self._plan(source, chosen, chosen[0].aspect_id)
            for source, chosen in self._ranked(user, rng, wanted)
        ]

    def around(self, phrases: Sequence[str]) -> Plan:
        """The plan for phrases that someone else chose."""
        evidence = nearest(self._favourable, " ".join(phrases))[:_EVIDENCE_SENTENCES]
        return Plan(phrases=tuple(phrases), evidence=tuple(evidence))

    def _plan(
        self, source: Evidence, chosen: Sequence[_Feature], aspect_id: int | None = None
    ) -> Plan:
        phrases = tuple(feature.phrase for feature in chosen)
        others = [e for e in nearest(self._favourable, " ".join(phrases)) if e is not source]
        evidence = (source, *others[: _EVIDENCE_SENTENCES - 1])
        return Plan(phrases=phrases, aspect_id=aspect_id, evidence=evidence)

    def _ranked(
        self, user: Sequence[str], rng: random.Random, aspects: Collection[int] | None
    ) -> list[tuple[Evidence, list[_Feature]]]:
        taste = _Taste(user, self.lexicon, self.aspects)
        size = self.max_phrases if aspects is None else 1
        scored = []
        for source, features in self._features:
            worth = {
                feature: feature.merit + taste.match(feature)
                for feature in features
                if aspects is None or feature.aspect_id in aspects
            }
            best = sorted(worth, key=worth.__getitem__, reverse=True)[:size]
            if best:
                # Each further phrase counts for less, so one fine phrase beats three weak ones.
                score = sum(worth[f] * 0.6**n for n, f in enumerate(best)) + _VARIETY * rng.random()
                score += _WHOLE_SENTENCE * ("fragment" not in source.sentence.flaws)
                specific = any(self.lexicon.is_specific(f.phrase) for f in best)
                scored.append(
                    ((source.liked, specific, score), source, [f for f in worth if f in best])
                )
        scored.sort(key=lambda entry: entry[0], reverse=True)
        distinct: dict[tuple[_Feature, ...], Evidence] = {}
        for _, source, chosen in scored:
            distinct.setdefault(tuple(chosen), source)
        return [(source, list(chosen)) for chosen, source in distinct.items()][:_MAX_PLANS]

    @cached_property
    def _favourable(self) -> list[Evidence]:
        return [e for e in self.evidence if is_favourable(e.sentence.text, self.lexicon)]

    @cached_property
    def _standing(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        """For each word, the reviews that use it favourably, and those that complain with it."""
        praise: dict[str, set[str]] = defaultdict(set)
        blame: dict[str, set[str]] = defaultdict(set)
        for e in self.evidence:
            for clause in _CLAUSE_BREAK.split(e.sentence.text):
                favourable = is_favourable(clause, self.lexicon)
                if favourable or not e.liked:
                    for word in content_stems(clause):
                        (praise if favourable else blame)[word].add(e.review_id)
        return praise, blame

    @cached_property
    def _features(self) -> list[tuple[Evidence, list[_Feature]]]:
        found = []
        for source in self._favourable:
            features: list[_Feature] = []
            for phrase in filter(None, map(self._publishable, source.sentence.keyphrases)):
                taken = {word for feature in features for word in content_stems(feature.phrase)}
                if taken.isdisjoint(content_stems(phrase)) and (merit := self._merit(phrase)):
                    features.append(_Feature(phrase, merit, self.aspects.of(phrase)))
            found.append((source, features))
        return found

    def _publishable(self, keyphrase: str) -> str | None:
        """The phrase, or its longest ending that several people write: noun chunks are ragged."""
        parts = keyphrase.lower().split()
        # A capital inside it makes it a name, and a number cannot be cut off.
        if not keyphrase[1:].islower() or any(map(str.isdigit, keyphrase)):
            return None
        for phrase in (" ".join(parts[n:]) for n in range(len(parts))):
            if phrase in self.lexicon.phrases and names_a_feature(phrase, self.lexicon):
                return None if find_any(self.banned, phrase) else phrase
        return None

    def _merit(self, phrase: str) -> float:
        """Zero for a phrase that reviewers blame more than they praise."""
        praise, blame = (
            set.intersection(*(side[word] for word in content_stems(phrase)))
            for side in self._standing
        )
        if len(blame) > len(praise):
            return 0.0
        return (
            0.6 * math.log1p(min(len(praise), 6))
            + 0.5 * max(0.0, min(self.lexicon.specificity(phrase), 1.2))
            + 0.1 * math.log(min(self.lexicon.phrases[phrase], 30))
            + 0.4 * (" " in phrase)
        )


class _Taste:
    """What a user writes about: their words, and their aspects."""

    def __init__(self, phrases: Sequence[str], lexicon: Lexicon, aspects: Aspects) -> None:
        self._words = {
            stem(word) for p in phrases for word in words(p) if not lexicon.is_generic(word)
        }
        counts = Counter(aspects.of(phrase) for phrase in phrases)
        counts.pop(None, None)
        self._aspects = {aspect: n / max(counts.values()) for aspect, n in counts.items()}

    def match(self, feature: _Feature) -> float:
        shares_word = not self._words.isdisjoint(content_stems(feature.phrase))
        return 0.7 * shares_word + 0.4 * self._aspects.get(feature.aspect_id, 0.0)
