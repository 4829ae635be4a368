"""One text as it grows. It makes its own choices from the numbers of the model."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ucepic_core.counts import likeliest_counts
from ucepic_core.packing import NO_ASPECT
from ucepic_core.recipe import Decoding
from ucepic_core.seeds import seeded
from ucepic_core.stages import insert_masks
from ucepic_core.tokenizer import Tokenizer
from ucepic_core.vocabulary import Choice, Vocabulary
from ucepic_core.words import FUNCTION_WORDS, stem

_FREE, _PHRASE_END, _INSIDE_PHRASE = 0, 1, 2
_OPENINGS = 2


@dataclass(frozen=True, kw_only=True)
class Prompt:
    references: Sequence[int] = ()
    phrases: Sequence[Sequence[int]] = ()
    aspect: int = NO_ASPECT
    vocabulary: Vocabulary | None = None
    # A phrase in lower case cannot start a sentence, and it may not be changed.
    needs_opening: bool = False
    # The range of the text's length, in tokens.
    length: tuple[int, int] = (1, 64)
    seed: int = 0


class Candidate:
    """A prompt's candidates differ in their first stage.

    Ranks 0 and 1 take its likeliest counts, with the likeliest and the second likeliest opening
    word. Ranks 2 and 3 take the next counts, and so on.
    """

    def __init__(self, prompt: Prompt, rank: int, tokenizer: Tokenizer, settings: Decoding) -> None:
        self._prompt, self._tokenizer, self._settings = prompt, tokenizer, settings
        self._counts_rank, self._opening_rank = divmod(rank, _OPENINGS)
        self._rng = seeded(prompt.seed, rank)
        self.luck = self._rng.random()
        self.tokens, self._roles = [tokenizer.bos], [_FREE]
        for phrase in prompt.phrases:
            self.tokens += phrase
            self._roles += [*[_INSIDE_PHRASE] * (len(phrase) - 1), _PHRASE_END]
        self.tokens.append(tokenizer.eos)
        self._roles.append(_FREE)
        self.stages = [list(self.tokens)]
        # Of all the counts and tokens that it has chosen.
        self.log_prob = 0.0

    @property
    def aspect(self) -> int:
        """The aspect steers the first stage only; later ones see A^pad."""
        return self._prompt.aspect if len(self.stages) == 1 else NO_ASPECT

    @property
    def masks(self) -> list[int]:
        return [n for n, token in enumerate(self.tokens) if token == self._tokenizer.mask]

    def follows_phrase(self, place: int) -> bool:
        return self._roles[place - 1] == _PHRASE_END

    def insert(self, log_probs: np.ndarray) -> bool:
        """Inserts a stage's masks, given `log_probs[gap, count]`. False if it chose to stop."""
        log_probs, roles = log_probs.copy(), np.array(self._roles[:-1])
        length, stage = len(self.tokens) - 2, len(self.stages)
        shortest, longest = self._prompt.length
        log_probs[roles == _INSIDE_PHRASE, 1:] = -np.inf
        least = 0 if length else 1
        if length and stage == (1 if self._prompt.phrases else 2):
            # The stage that builds a sentence around the phrases: none may touch the next.
            log_probs[roles == _PHRASE_END, 0] = -np.inf
            if self._prompt.needs_opening:
                log_probs[0, 0] = -np.inf
            least = max(shortest - length, self._settings.min_new_tokens)
        rank = self._counts_rank if stage == 1 else 0
        counts = likeliest_counts(log_probs, least, longest - length, rank)
        self.log_prob += float(log_probs[range(len(counts)), counts].clip(-30).sum())
        self.tokens = insert_masks(self.tokens, [*counts, 0], self._tokenizer.mask)
        self._roles = insert_masks(self._roles, [*counts, 0], _FREE)
        return any(counts)

    def fill(self, choices: Sequence[list[Choice]]) -> None:
        """Fills all the masks, or one in each gap, given the likeliest tokens for each."""
        of_place = dict(zip(self.masks, choices, strict=True))
        for _, numbered in groupby(enumerate(of_place), key=lambda pair: pair[1] - pair[0]):
            gap = [place for _, place in numbered]
            if self._settings.fill == "confident":
                # The opening word goes first, since the rest of its gap depends on it.
                surest = max(gap, key=lambda place: self._usable(place, of_place[place])[0][0])
                gap = [1 if 1 in gap else surest]
            for place in gap:
                usable = self._usable(place, of_place[place])
                weights = [math.exp(log_prob - usable[0][0]) for log_prob, _ in usable]
                log_prob, self.tokens[place] = self._rng.choices(usable, weights)[0]
                self.log_prob += log_prob
        if not self.masks:
            self.stages.append(list(self.tokens))

    def _usable(self, place: int, choices: list[Choice]) -> list[Choice]:
        """The `top_k` best, without those that spell no word or say one again, if any are left."""
        usable = choices
        if vocabulary := self._prompt.vocabulary:
            before, pieces = self.tokens[place - 1], self._tokenizer.continuations
            usable = [c for c in usable if c[1] not in pieces or (before, c[1]) in vocabulary.joins]
        if not self._settings.repeat_words:
            said = self._content_words(self.tokens)
            usable = [c for c in usable if said.isdisjoint(self._content_words([c[1]]))]
        if place == 1 and len(self.stages) == 1:
            usable = usable[self._opening_rank :]
        return (usable or choices)[: self._settings.top_k]

    def _content_words(self, tokens: Collection[int]) -> set[str]:
        pieces = (self._tokenizer.pieces[token].lower() for token in tokens)
        whole = (piece[1:] for piece in pieces if piece.startswith(" ") and len(piece) > 3)
        return {stem(word) for word in whole if word not in FUNCTION_WORDS}
