"""The planner: which of an item's praised, well-supported features to tell this user about."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from statistics import fmean

from ucepic_core.aspects import Aspects
from ucepic_core.corpus import Sentence
from ucepic_core.lexicon import Lexicon
from ucepic_core.links import gaps, link
from ucepic_core.references import Evidence, nearest
from ucepic_core.style import COMPLAINT, is_favourable, names_a_feature
from ucepic_core.words import EMPTY_WORDS, content_stems, find_any, stem, words

# Beside the sentence that a plan comes from, those that say most nearly the same.
_EVIDENCE_SENTENCES = 3
# Keeps users with the same tastes from all getting the same plan.
_VARIETY = 0.6
_MAX_PLANS = 6
_ACCOMPANIED_PLANS = 2
_PAIRED_FEATURES = 5
# Phrases that a reviewer joined in a whole sentence are the easiest to join again.
_WHOLE_SENTENCE = 0.3
_HARD_LINK = 0.8
# The worth below which a phrase spoils a plan.
_WEAK = 0.7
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


# A sentence, some of its features, and how easy it is to make a text of them.
_Option = tuple[Evidence, tuple[_Feature, ...], float]


@dataclass(frozen=True, kw_only=True)
class ItemPlanner:
    """Plans for one item. What does not depend on the user is worked out once."""

    evidence: Sequence[Evidence]
    lexicon: Lexicon
    aspects: Aspects
    banned: Collection[str] = ()
    max_phrases: int = 3

    def lexical(self, user: Sequence[str], rng: random.Random) -> list[Plan]:
        """Plans from the best down. A plan's phrases come from one sentence, so they agree."""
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

    def around(self, given: Sequence[str], user: Sequence[str], rng: random.Random) -> list[Plan]:
        """Plans for phrases that someone else chose. The last has those phrases and no more.

        A phrase alone leaves the model a whole sentence to invent, so it first gets company.
        """
        bare = Plan(phrases=tuple(given), evidence=self._evidence_for(given))
        if len(given) > 1 or self.max_phrases < 2:
            return [bare]
        [phrase], plans = given, []
        own = set(content_stems(phrase))
        mentioning = {e for e in bare.evidence if find_any(given, e.sentence.text)}
        for source, chosen in self._ranked(user, rng, None, prefer=mentioning)[:_ACCOMPANIED_PLANS]:
            company = [f.phrase for f in chosen if own.isdisjoint(content_stems(f.phrase))]
            text = source.sentence.text.lower()
            # In the source's order; a phrase that the source lacks goes first.
            phrases = sorted(
                [phrase, *company[: self.max_phrases - 1]], key=lambda p: text.find(p.lower())
            )
            if company:
                plans.append(
                    Plan(phrases=tuple(phrases), evidence=self._evidence_for(phrases, source))
                )
        return [*plans, bare]

    def _plan(
        self, source: Evidence, chosen: Sequence[_Feature], aspect_id: int | None = None
    ) -> Plan:
        phrases = tuple(feature.phrase for feature in chosen)
        return Plan(
            phrases=phrases, aspect_id=aspect_id, evidence=self._evidence_for(phrases, source)
        )

    def _evidence_for(self, phrases: Sequence[str], *source: Evidence) -> tuple[Evidence, ...]:
        """A sentence for each phrase first, and then those that say most nearly the same."""
        near = [*source, *nearest(self._favourable, " ".join(phrases))]
        holding = [next((e for e in near if find_any([p], e.sentence.text)), None) for p in phrases]
        found = dict.fromkeys([*near[:1], *filter(None, holding), *near])
        return tuple(found)[: max(_EVIDENCE_SENTENCES, len(phrases))]

    def _ranked(
        self,
        user: Sequence[str],
        rng: random.Random,
        aspects: Collection[int] | None,
        prefer: Collection[Evidence] = (),
    ) -> list[tuple[Evidence, tuple[_Feature, ...]]]:
        taste = _Taste(user, self.lexicon, self.aspects)
        scored = []
        for source, chosen, ease in self._options:
            if aspects is None or (len(chosen) == 1 and chosen[0].aspect_id in aspects):
                worth = sorted((f.merit + taste.match(f) for f in chosen), reverse=True)
                # Each further phrase counts for less, and a weak one for less than nothing.
                score = sum((w - _WEAK) * 0.7**n for n, w in enumerate(worth))
                specific = any(self.lexicon.is_specific(f.phrase) for f in chosen)
                rank = (
                    source in prefer,
                    specific,
                    score + source.liked + ease + _VARIETY * rng.random(),
                )
                scored.append((rank, source, chosen))
        scored.sort(key=lambda entry: entry[0], reverse=True)
        # If one sentence's phrases make no good text, another sentence is the better next try.
        plans: dict[tuple[_Feature, ...], Evidence] = {}
        for _, source, chosen in scored:
            if len(plans) < _MAX_PLANS and chosen not in plans and source not in plans.values():
                plans[chosen] = source
        return [(source, chosen) for chosen, source in plans.items()]

    def _is_sound(self, source: Evidence, features: Sequence[_Feature]) -> bool:
        """A critic's words, and a vague word alone, need a second review to bear them out."""
        text = " ".join(feature.phrase for feature in features)
        praise, blame = self._standing
        agreed = fmean(len(praise[word]) - len(blame[word]) for word in content_stems(text)) >= 1.5
        if not source.liked:
            return agreed and " " in text and self.lexicon.sentiment(text) > COMPLAINT / 1.5
        return agreed or " " in text or self.lexicon.specificity(text) > 1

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
    def _options(self) -> list[_Option]:
        """Each run of neighbouring features in a sentence, and how easy it is to say again."""
        options = []
        for source in self._favourable:
            for run in self._runs(source.sentence):
                for start, size in product(range(len(run)), range(1, self.max_phrases + 1)):
                    chosen = tuple(run[start : start + size])
                    phrases = [feature.phrase for feature in chosen]
                    links = list(map(link, gaps(phrases, source.sentence.text) or []))
                    stems = content_stems(" ".join(phrases))
                    if (
                        len(chosen) == size
                        and "none" not in links
                        and len(set(stems)) == len(stems)
                    ):
                        whole = "fragment" not in source.sentence.flaws
                        ease = _WHOLE_SENTENCE * whole - _HARD_LINK * links.count("other")
                        # One phrase leaves the model too much to invent.
                        options.append((source, chosen, ease - 2 * _HARD_LINK * (size == 1)))
        sound = [option for option in options if self._is_sound(*option[:2])]
        return sound + self._pairings(sound)

    def _pairings(self, options: Sequence[_Option]) -> list[_Option]:
        """Two features from different sentences, for reviews too short to name two in one."""
        alone = {
            chosen[0]: source for source, chosen, _ in options if len(chosen) == 1 and source.liked
        }
        best = sorted(alone, key=lambda feature: -feature.merit)[:_PAIRED_FEATURES]
        return [
            (alone[first], (first, second), -2 * _HARD_LINK)
            for first, second in combinations(best if self.max_phrases > 1 else (), 2)
            if alone[first] != alone[second]
            and set(content_stems(first.phrase)).isdisjoint(content_stems(second.phrase))
        ]

    def _runs(self, sentence: Sentence) -> Iterator[list[_Feature]]:
        """A generic noun starts a new subject, as in "a tan head, aroma of coffee"."""
        run: list[_Feature] = []
        for keyphrase in sentence.keyphrases:
            phrase, noun = self._publishable(keyphrase), keyphrase.split()[-1].lower()
            if phrase == noun and f"{keyphrase} of " in sentence.text:
                continue  # A measure, as in "a cup of tea".
            if phrase and (merit := self._merit(phrase)):
                run.append(_Feature(phrase, merit, self.aspects.of(phrase)))
            elif noun not in EMPTY_WORDS and self.lexicon.is_generic(noun):
                yield run
                run = []
        yield run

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
            + 2.0 * min(self.lexicon.sentiment(phrase) + 0.05, 0.1)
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
