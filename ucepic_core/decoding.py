"""Insertion decoding in batches: predict the counts, insert masks, fill them, and repeat."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

import numpy as np
import torch
from torch import Tensor

from ucepic_core.counts import likeliest_counts
from ucepic_core.model import UCEpic
from ucepic_core.packing import NO_ASPECT, Row, Text
from ucepic_core.recipe import Decoding
from ucepic_core.seeds import seeded
from ucepic_core.stages import insert_masks
from ucepic_core.tokenizer import Tokenizer
from ucepic_core.vocabulary import Choice, TokenChooser, Vocabulary
from ucepic_core.words import FUNCTION_WORDS, stem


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


@dataclass(kw_only=True)
class Candidate:
    prompt: int
    # Candidates differ in their first stage: ranks 0 and 1 take its likeliest counts, with the
    # likeliest and the second likeliest opening word; ranks 2 and 3 the next counts, and so on.
    rank: int
    rng: random.Random
    tokens: list[int]
    # For each token: 0 if free, 1 if it ends a given phrase, 2 if it is inside one.
    given: list[int]
    stages: list[list[int]] = field(default_factory=list)
    # Of each written token, among all tokens: a word forced by the vocabulary shows here.
    log_probs: list[float] = field(default_factory=list)
    count_log_prob: float = 0.0


_FREE, _PHRASE_END, _INSIDE_PHRASE = 0, 1, 2
# Kept beyond `top_k`, for when the best would repeat a word.
_SPARE_TOKENS = 7
_OPENINGS = 2


def decode(
    model: UCEpic,
    tokenizer: Tokenizer,
    prompts: Sequence[Prompt],
    settings: Decoding,
    batch_tokens: int = 4096,
) -> list[list[Candidate]]:
    """The candidates of each prompt. Given phrases survive any weights."""
    results: dict[int, list[Candidate]] = {}
    for batch in _batches(prompts, settings, batch_tokens):
        with torch.inference_mode():
            candidates = _Batch(model, tokenizer, [prompts[n] for n in batch], settings).run()
        for candidate in candidates:
            results.setdefault(batch[candidate.prompt], []).append(candidate)
    return [results[n] for n in range(len(prompts))]


def _batches(prompts: Sequence[Prompt], settings: Decoding, budget: int) -> Iterator[list[int]]:
    sizes = [len(p.references) + settings.candidates * p.length[1] for p in prompts]
    batch: list[int] = []
    for n in sorted(range(len(prompts)), key=sizes.__getitem__):
        if batch and (len(batch) + 1) * sizes[n] > budget:
            yield batch
            batch = []
        batch.append(n)
    if batch:
        yield batch


class _Batch:
    """Prompts that are decoded together. A pass holds only the candidates that still need it."""

    def __init__(
        self, model: UCEpic, tokenizer: Tokenizer, prompts: Sequence[Prompt], settings: Decoding
    ) -> None:
        self.model, self.tokenizer, self.prompts, self.settings = (
            model,
            tokenizer,
            prompts,
            settings,
        )
        self.choose = TokenChooser(model, tokenizer, [prompt.vocabulary for prompt in prompts])
        rows = [
            Row(references=p.references, aspects=sorted({NO_ASPECT, p.aspect})) for p in prompts
        ]
        self.prefix = None if model.config.joint_attention else model.encode_prefix(rows)

    def run(self) -> list[Candidate]:
        everyone = [
            self._start(n, rank)
            for n in range(len(self.prompts))
            for rank in range(self.settings.candidates)
        ]
        growing = everyone
        for _ in range(self.settings.max_stages):
            growing = self._insert(growing)
            if not growing:
                break
            while masked := [c for c in growing if self.tokenizer.mask in c.tokens]:
                self._fill(masked)
            for candidate in growing:
                candidate.stages.append(list(candidate.tokens))
        return everyone

    def _start(self, n: int, rank: int) -> Candidate:
        prompt = self.prompts[n]
        tokens, given = [self.tokenizer.bos], [_FREE]
        for phrase in prompt.phrases:
            tokens += phrase
            given += [*[_INSIDE_PHRASE] * (len(phrase) - 1), _PHRASE_END]
        tokens.append(self.tokenizer.eos)
        return Candidate(
            prompt=n,
            rank=rank,
            rng=seeded(prompt.seed, rank),
            tokens=tokens,
            given=[*given, _FREE],
            stages=[tokens],
        )

    def _insert(self, candidates: list[Candidate]) -> list[Candidate]:
        """Inserts one stage's masks, and returns the candidates that got any."""
        hidden, starts = self._encode(candidates)
        log_probs = (
            self.model.insertion_logits(hidden)
            .nan_to_num(0, 1e4, -1e4)
            .log_softmax(-1)
            .cpu()
            .numpy()
        )
        growing = []
        for candidate, start in zip(candidates, starts, strict=True):
            gaps = log_probs[start : start + len(candidate.tokens) - 1].copy()
            counts = [*self._counts(candidate, gaps), 0]
            if any(counts):
                candidate.tokens = insert_masks(candidate.tokens, counts, self.tokenizer.mask)
                candidate.given = insert_masks(candidate.given, counts, _FREE)
                growing.append(candidate)
        return growing

    def _counts(self, candidate: Candidate, log_probs: np.ndarray) -> list[int]:
        prompt, given = self.prompts[candidate.prompt], np.array(candidate.given[:-1])
        length, stage = len(candidate.tokens) - 2, len(candidate.stages)
        shortest, longest = prompt.length
        log_probs[given == _INSIDE_PHRASE, 1:] = -np.inf
        least = 0 if length else 1
        if length and stage == (1 if prompt.phrases else 2):
            # The stage that builds a sentence around the phrases: none may touch the next.
            log_probs[given == _PHRASE_END, 0] = -np.inf
            if prompt.needs_opening:
                log_probs[0, 0] = -np.inf
            least = max(shortest - length, self.settings.min_new_tokens)
        rank = candidate.rank // _OPENINGS if stage == 1 else 0
        counts = likeliest_counts(log_probs, least, longest - length, rank)
        candidate.count_log_prob += float(log_probs[range(len(counts)), counts].clip(-30).sum())
        return counts

    def _fill(self, candidates: list[Candidate]) -> None:
        hidden, starts = self._encode(candidates)
        masks = [
            (c, n, start + n)
            for c, start in zip(candidates, starts, strict=True)
            for n, token in enumerate(c.tokens)
            if token == self.tokenizer.mask
        ]
        index, prompts, first, after_phrase = torch.tensor(
            [(at, c.prompt, n == 1, c.given[n - 1] == _PHRASE_END) for c, n, at in masks],
            device=hidden.device,
        ).T
        choices = self.choose(
            hidden[index],
            prompts=prompts,
            first=first,
            after_phrase=after_phrase,
            count=self.settings.top_k + _SPARE_TOKENS,
        )
        # Neighbouring masks have consecutive indices, so each gap is one group.
        for _, gap in groupby(range(len(masks)), key=lambda m: masks[m][2] - m):
            candidate = masks[(places := list(gap))[0]][0]
            if self.settings.fill == "confident":
                sureness = [self._usable(candidate, masks[m][1], choices[m])[0][0] for m in places]
                opens = masks[places[0]][1] == 1
                places = [places[0 if opens else np.argmax(sureness)]]
            for m in places:
                usable = self._usable(candidate, masks[m][1], choices[m])
                weights = [math.exp(log_prob - usable[0][0]) for log_prob, _ in usable]
                log_prob, token = candidate.rng.choices(usable, weights)[0]
                candidate.tokens[masks[m][1]] = token
                candidate.log_probs.append(log_prob)

    def _usable(self, candidate: Candidate, place: int, choices: list[Choice]) -> list[Choice]:
        """The `top_k` best, without those that spell no word or say one again, if there are any."""
        usable = choices
        if vocabulary := self.prompts[candidate.prompt].vocabulary:
            before, pieces = candidate.tokens[place - 1], self.tokenizer.continuations
            usable = [c for c in usable if c[1] not in pieces or (before, c[1]) in vocabulary.joins]
        if not self.settings.repeat_words:
            said = {self._word(token) for token in candidate.tokens} - {None}
            usable = [choice for choice in usable if self._word(choice[1]) not in said]
        if place == 1 and len(candidate.stages) == 1:
            usable = usable[candidate.rank % _OPENINGS :]
        return (usable or choices)[: self.settings.top_k]

    def _word(self, token: int) -> str | None:
        piece = self.tokenizer.pieces[token].lower()
        whole = piece.startswith(" ") and len(piece) > 3 and piece[1:] not in FUNCTION_WORDS
        return stem(piece[1:]) if whole else None

    def _encode(self, candidates: list[Candidate]) -> tuple[Tensor, list[int]]:
        """Hidden states, and where each candidate's start. Equal candidates are encoded once."""
        keys = [(c.prompt, Text(tuple(c.tokens), self._aspect(c))) for c in candidates]
        distinct = list(dict.fromkeys(keys))
        offsets = accumulate((len(text.tokens) for _, text in distinct), initial=0)
        start = dict(zip(distinct, offsets, strict=False))
        if self.prefix is None:
            rows = [
                Row(references=self.prompts[n].references, aspects=[text.aspect], texts=[text])
                for n, text in distinct
            ]
            hidden = self.model(rows)
        else:
            texts = {n: [t for _, t in own] for n, own in groupby(distinct, key=lambda k: k[0])}
            rows = [Row(texts=own) for own in texts.values()]
            hidden = self.model(rows, self.prefix.select(list(texts)))
        return hidden, [start[key] for key in keys]

    def _aspect(self, candidate: Candidate) -> int:
        """The aspect steers the first stage only; later ones see A^pad."""
        return self.prompts[candidate.prompt].aspect if len(candidate.stages) == 1 else NO_ASPECT
