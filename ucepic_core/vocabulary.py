"""The token head of one batch, over only the tokens that matter to its prompts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ucepic_core.model import UCEpic
from ucepic_core.tokenizer import Tokenizer

Choice = tuple[float, int]  # a log-probability and its token


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    tokens: Collection[int]
    # The tokens for the first place, where they differ.
    openers: Collection[int] | None = None
    # The neighbouring tokens within its words. No piece of a word may follow any other token.
    joins: Collection[tuple[int, int]] = ()
    # Never written, but counted in the softmax, so that a forced word still looks unlikely.
    rivals: Collection[int] = ()


class TokenChooser:
    """A prompt without a vocabulary may write any token but the special ones."""

    def __init__(
        self, model: UCEpic, tokenizer: Tokenizer, vocabularies: Sequence[Vocabulary | None]
    ) -> None:
        shape = (len(vocabularies), model.config.vocab_size)
        later, first, counted = torch.zeros(3, *shape, dtype=torch.bool)
        for n, own in enumerate(vocabularies):
            if own is None:
                later[n, : len(tokenizer)] = first[n, : len(tokenizer)] = True
            else:
                later[n, list(own.tokens)] = first[n, list(own.openers or own.tokens)] = True
                counted[n, list(own.rivals)] = True
        counted |= later | first
        allowed = torch.stack([later, first], dim=1)
        allowed[..., tokenizer.special] = False
        continues = torch.zeros(shape[1], dtype=torch.bool)
        continues[list(tokenizer.continuations)] = True

        columns = counted.any(dim=0).nonzero().squeeze(1)
        self._model, self._columns = model, columns.to(model.device)
        self._counted, self._allowed, self._continues = (
            mask[..., columns].to(model.device) for mask in (counted, allowed, continues)
        )

    def __call__(
        self, hidden: Tensor, *, prompts: Tensor, first: Tensor, after_phrase: Tensor, count: int
    ) -> list[list[Choice]]:
        """For each masked position, its likeliest allowed tokens."""
        logits = self._model.token_logits(hidden, self._columns).nan_to_num_(0, 1e4, -1e4)
        log_probs = logits.masked_fill_(~self._counted[prompts], -torch.inf).log_softmax(-1)
        # A piece of a word right after a given phrase would make another phrase of it.
        allowed = self._allowed[prompts, first] & ~(after_phrase.bool()[:, None] & self._continues)
        top = log_probs.masked_fill_(~allowed, -torch.inf).topk(min(count, len(self._columns)))
        rows = zip(top.values.tolist(), self._columns[top.indices].tolist(), strict=True)
        return [[c for c in zip(*row, strict=True) if c[0] > -torch.inf] for row in rows]
