"""Insertion decoding in batches: predict the counts, insert masks, fill them, and repeat."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, islice

import torch
from torch import Tensor

from ucepic_core.candidate import Candidate, Prompt
from ucepic_core.model import UCEpic
from ucepic_core.packing import NO_ASPECT, Row, Text
from ucepic_core.recipe import Decoding
from ucepic_core.tokenizer import Tokenizer
from ucepic_core.vocabulary import TokenChooser

# Offered beyond `top_k`, for when a candidate cannot use the best.
_SPARE_TOKENS = 7

# Candidates, each with the number of its prompt in the batch, and in the order of those numbers.
_Active = list[tuple[int, Candidate]]


@torch.inference_mode()
def decode(
    model: UCEpic,
    tokenizer: Tokenizer,
    prompts: Sequence[Prompt],
    settings: Decoding,
    batch_tokens: int = 4096,
) -> list[list[Candidate]]:
    """The candidates of each prompt. Given phrases survive any weights."""
    ranks = range(settings.candidates)
    candidates = [[Candidate(p, rank, tokenizer, settings) for rank in ranks] for p in prompts]
    for members in _batches(prompts, settings, batch_tokens):
        batch = _Batch(model, tokenizer, [prompts[n] for n in members])
        growing = [(row, each) for row, n in enumerate(members) for each in candidates[n]]
        for _ in range(settings.max_stages):
            # A pass holds only the candidates that still need it.
            if not (growing := batch.insert(growing)):
                break
            while masked := [(row, each) for row, each in growing if each.masks]:
                batch.fill(masked, settings.top_k + _SPARE_TOKENS)
    return candidates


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
    """Prompts that pass through the model together, their references encoded once."""

    def __init__(self, model: UCEpic, tokenizer: Tokenizer, prompts: Sequence[Prompt]) -> None:
        self._model, self._prompts = model, prompts
        self._choose = TokenChooser(model, tokenizer, [prompt.vocabulary for prompt in prompts])
        rows = [
            Row(references=p.references, aspects=self._aspects(NO_ASPECT, p.aspect))
            for p in prompts
        ]
        shared = any(rows) and not model.config.joint_attention
        self._prefix = model.encode_prefix(rows) if shared else None

    def insert(self, active: _Active) -> _Active:
        """Inserts one stage's masks, and returns the candidates that took any."""
        hidden, starts = self._encode(active)
        logits = self._model.insertion_logits(hidden).nan_to_num(0, 1e4, -1e4)
        log_probs = logits.log_softmax(-1).cpu().numpy()
        return [
            (row, each)
            for (row, each), start in zip(active, starts, strict=True)
            if each.insert(log_probs[start : start + len(each.tokens) - 1])
        ]

    def fill(self, active: _Active, count: int) -> None:
        hidden, starts = self._encode(active)
        masks = [
            (start + place, row, place == 1, each.follows_phrase(place))
            for (row, each), start in zip(active, starts, strict=True)
            for place in each.masks
        ]
        index, prompts, first, after_phrase = torch.tensor(masks, device=hidden.device).T
        choices = iter(
            self._choose(
                hidden[index], prompts=prompts, first=first, after_phrase=after_phrase, count=count
            )
        )
        for _, each in active:
            each.fill(list(islice(choices, len(each.masks))))

    def _aspects(self, *aspects: int) -> list[int]:
        """A model that knows no aspects has never seen A^pad either."""
        return sorted(set(aspects)) if self._model.config.aspects else []

    def _encode(self, active: _Active) -> tuple[Tensor, list[int]]:
        """Hidden states, and where each candidate's start. Equal candidates are encoded once."""
        keys = [(row, Text(tuple(each.tokens), each.aspect)) for row, each in active]
        distinct = list(dict.fromkeys(keys))
        offsets = accumulate((len(text.tokens) for _, text in distinct), initial=0)
        start = dict(zip(distinct, offsets, strict=False))
        if self._prefix is None:
            rows = [
                Row(
                    references=self._prompts[row].references,
                    aspects=self._aspects(text.aspect),
                    texts=[text],
                )
                for row, text in distinct
            ]
            hidden = self._model(rows)
        else:
            texts = {row: [t for _, t in own] for row, own in groupby(distinct, key=lambda k: k[0])}
            rows = [Row(texts=own) for own in texts.values()]
            hidden = self._model(rows, self._prefix.select(list(texts)))
        return hidden, [start[key] for key in keys]
