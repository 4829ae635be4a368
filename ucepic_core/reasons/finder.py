"""The finder: reviews in, their sentences out, with praise and complaints marked."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from ucepic_core.model.wordpiece import WordPiece
from ucepic_core.ragged import by_length
from ucepic_core.reasons.marks import Mark, Marked
from ucepic_core.reasons.passages import passages
from ucepic_core.reasons.tagger import Tagger

# A CPU's batch stays in its cache, and a GPU's keeps it busy.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 512, 32_768


@dataclass(frozen=True)
class Finder:
    tagger: Tagger
    tokenize: WordPiece

    def __call__(self, texts: Sequence[str]) -> list[tuple[Marked, ...]]:
        split = list(map(passages, texts))
        marked = self.mark(sorted({sentence for own in split for sentence in own}))
        by_text = {sentence.text: sentence for sentence in marked}
        return [tuple(map(by_text.__getitem__, own)) for own in split]

    @torch.inference_mode()
    def mark(self, sentences: Sequence[str]) -> list[Marked]:
        encoded, marks = self.tokenize(sentences), dict[int, tuple[Mark, ...]]()
        tokens = _CPU_BATCH_TOKENS if self.tagger.device.type == "cpu" else _GPU_BATCH_TOKENS
        for batch in by_length(encoded, tokens):
            marks.update(zip(batch, self.tagger.mark([encoded[n] for n in batch]), strict=True))
        return [Marked(text, marks[n]) for n, text in enumerate(sentences)]
