"""Insertion decoding in batches: predict the counts, insert masks, fill them, and repeat."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

import numpy as np
import torch
from torch import Tensor

from ucepic_core.model import UCEpic
from ucepic_core.packing import NO_ASPECT, Row, Text
from ucepic_core.recipe import Decoding
from ucepic_core.seeds import seeded
from ucepic_core.stages import insert_masks
from ucepic_core.tokenizer import Tokenizer

_COUNT_DRAWS = 12


@dataclass(frozen=True, kw_only=True)
class Prompt:
    references: Sequence[int] = ()
    phrases: Sequence[Sequence[int]] = ()
    aspect: int = NO_ASPECT
    # The tokens that may be written; None allows all but the special ones.
    vocabulary: Collection[int] | None = None
    # A phrase in lower case cannot start a sentence, and it may not be changed.
    needs_opening: bool = False
    # The range that sampled counts aim for, in tokens.
    length: tuple[int, int] = (1, 64)
    seed: int = 0


@dataclass(kw_only=True)
class Candidate:
    prompt: int
    rng: random.Random | None  # None is greedy
    tokens: list[int]
    # For each token: 0 if free, 1 if it ends a given phrase, 2 if it is inside one.
    given: list[int]
    stages: list[list[int]] = field(default_factory=list)
    # Of each written token, among all tokens: a word forced by the vocabulary shows here.
    log_probs: list[float] = field(default_factory=list)
    # The model's belief that nothing is missing, when it last looked.
    stop_probability: float = 0.0


_FREE, _PHRASE_END, _INSIDE_PHRASE = 0, 1, 2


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
        self.model, self.tokenizer, self.prompts, self.settings = model, tokenizer, prompts, settings
        self.forbidden = self._forbidden().to(model.device)
        self.continuations = torch.zeros(model.config.vocab_size, dtype=torch.bool)
        self.continuations[list(tokenizer.continuations)] = True
        self.continuations = self.continuations.to(model.device)
        rows = [Row(references=p.references, aspects=sorted({NO_ASPECT, p.aspect})) for p in prompts]
        self.prefix = None if model.config.joint_attention else model.encode_prefix(rows)

    def run(self) -> list[Candidate]:
        everyone = [
            self._start(n, draw)
            for n in range(len(self.prompts))
            for draw in range(self.settings.candidates)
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

    def _start(self, n: int, draw: int) -> Candidate:
        prompt = self.prompts[n]
        tokens, given = [self.tokenizer.bos], [_FREE]
        for phrase in prompt.phrases:
            tokens += phrase
            given += [*[_INSIDE_PHRASE] * (len(phrase) - 1), _PHRASE_END]
        tokens.append(self.tokenizer.eos)
        rng = seeded(prompt.seed, draw) if draw else None
        return Candidate(prompt=n, rng=rng, tokens=tokens, given=[*given, _FREE], stages=[tokens])

    def _insert(self, candidates: list[Candidate]) -> list[Candidate]:
        """Inserts one stage's masks, and returns the candidates that got any."""
        hidden, starts = self._encode(candidates)
        probabilities = self.model.insertion_logits(hidden).softmax(-1).cpu().numpy()
        growing = []
        for candidate, start in zip(candidates, starts, strict=True):
            gaps = probabilities[start : start + len(candidate.tokens) - 1]
            counts = [*self._counts(candidate, gaps), 0]
            if any(counts):
                candidate.tokens = insert_masks(candidate.tokens, counts, self.tokenizer.mask)
                candidate.given = insert_masks(candidate.given, counts, _FREE)
                growing.append(candidate)
        return growing

    def _counts(self, candidate: Candidate, gaps: np.ndarray) -> list[int]:
        prompt = self.prompts[candidate.prompt]
        open_gaps = np.array(candidate.given[:-1]) != _INSIDE_PHRASE
        candidate.stop_probability = float(gaps[open_gaps, 0].prod())
        weights = np.nan_to_num(gaps.astype(np.float64)) + 1e-12
        weights[~open_gaps, 1:] = 0
        length = len(candidate.tokens) - 2
        if len(candidate.stages) == 1 and (prompt.needs_opening or not length):
            weights[0, 0] = 0
        shortest, longest = prompt.length
        counts = weights.argmax(axis=1)
        # A text that is long enough stops where the model would; only shorter ones explore.
        if candidate.rng and (length < shortest or counts.any() or len(candidate.stages) == 1):
            weights **= 1 / self.settings.count_temperature
            cumulative = weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True)
            for _ in range(_COUNT_DRAWS if length else 1):
                draws = np.array([candidate.rng.random() for _ in gaps])
                counts = (cumulative < draws[:, None]).sum(axis=1)
                if shortest <= length + counts.sum() <= longest:
                    break
        room = max(longest - length, 0)
        return np.diff(np.minimum(counts.cumsum(), room), prepend=0).tolist()

    def _fill(self, candidates: list[Candidate]) -> None:
        hidden, starts = self._encode(candidates)
        masks = [
            (c, n, start + n)
            for c, start in zip(candidates, starts, strict=True)
            for n, token in enumerate(c.tokens)
            if token == self.tokenizer.mask
        ]
        index, owners, after_phrase = torch.tensor(
            [(at, c.prompt, c.given[n - 1] == _PHRASE_END) for c, n, at in masks],
            device=hidden.device,
        ).T
        log_probs = self.model.token_logits(hidden[index]).log_softmax(-1).nan_to_num_(-1e4)
        # A piece of a word right after a given phrase would make another phrase of it.
        forbidden = self.forbidden[owners] | (after_phrase.bool()[:, None] & self.continuations)
        top = log_probs.masked_fill_(forbidden, -torch.inf).topk(self.settings.top_k)
        scores, tokens = top.values.tolist(), top.indices.tolist()
        # Neighbouring masks have consecutive indices, so each gap is one group.
        for _, gap in groupby(range(len(masks)), key=lambda m: masks[m][2] - m):
            chosen = list(gap)
            if self.settings.fill == "confident":
                chosen = [max(chosen, key=lambda m: scores[m][0])]
            for m in chosen:
                candidate, n, _ = masks[m]
                pick = self._pick(candidate, scores[m])
                candidate.tokens[n] = tokens[m][pick]
                candidate.log_probs.append(scores[m][pick])

    def _pick(self, candidate: Candidate, scores: list[float]) -> int:
        if candidate.rng is None or not self.settings.token_temperature:
            return 0
        weights = np.exp((np.array(scores) - scores[0]) / self.settings.token_temperature)
        return candidate.rng.choices(range(len(scores)), weights.tolist())[0]

    def _encode(self, candidates: list[Candidate]) -> tuple[Tensor, list[int]]:
        """Hidden states, and where each candidate's start. Equal candidates are encoded once."""
        keys = [(c.prompt, Text(tuple(c.tokens), self._aspect(c))) for c in candidates]
        return self._encode_texts(keys)

    def _encode_texts(self, keys: list[tuple[int, Text]]) -> tuple[Tensor, list[int]]:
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

    def _forbidden(self) -> Tensor:
        forbidden = torch.ones(len(self.prompts), self.model.config.vocab_size, dtype=torch.bool)
        for row, prompt in zip(forbidden, self.prompts, strict=True):
            if prompt.vocabulary is None:
                row[: len(self.tokenizer)] = False
            else:
                row[list(prompt.vocabulary)] = False
        forbidden[:, self.tokenizer.special] = True
        return forbidden
