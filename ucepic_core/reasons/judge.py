"""The judge reads a wording without its sentence, as a shopper will, and tells its grammar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import torch
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn import functional as F

from ucepic_core.model.network import Body, ModelConfig
from ucepic_core.model.wordpiece import WordPiece, as_rows
from ucepic_core.ragged import by_length
from ucepic_core.reasons.reason import Form, Number

# "A creamy head", "delicious pastrami", "great food", and "a nice body" or "runs large".
WORTHS = ("telling", "distinctive", "bland", "unfit")
FORMS: tuple[Form | None, ...] = (*get_args(Form), None)
NUMBERS: tuple[Number, ...] = get_args(Number)
UNLABELLED = -100

_SIZES = [len(WORTHS), len(FORMS), len(NUMBERS)]
# "A creamy head" needs both the adjective's place and the article to be right.
_SURE = 0.85
# Plain praise of a distinctive part tells this much.
_DISTINCTIVE = 0.4


@dataclass(frozen=True, kw_only=True)
class Judgement:
    fit: float
    telling: float
    form: Form | None
    number: Number
    # Of the form and the number.
    confidence: float


def as_text(noun: str | None, part: str | None, opinion: str | None) -> str:
    return f"{noun or 'item'} | {part or ''} | {opinion or ''}"


def given_as_text(phrase: str) -> str:
    """A business's phrase may be a part or an opinion. It is a part if it has no form."""
    return f"? {phrase}"


class Classifier(Body):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.head = nn.Linear(2 * config.hidden_size, sum(_SIZES))

    def logits(self, texts: Sequence[Encoding]) -> tuple[Tensor, ...]:
        """Of the worth, the form and the number."""
        hidden = self(as_rows(texts)).split([len(text) for text in texts])
        pooled = torch.stack([torch.cat([own[0], own.mean(0)]) for own in hidden])
        return self.head(pooled).float().split(_SIZES, dim=1)

    def loss(self, labelled: Sequence[tuple[Encoding, tuple[int, int, int]]]) -> Tensor:
        logits = self.logits([text for text, _ in labelled])
        labels = torch.tensor([own for _, own in labelled], device=self.device)
        losses = [
            F.cross_entropy(*both, reduction="sum") for both in zip(logits, labels.T, strict=True)
        ]
        return torch.stack(losses).sum()


@dataclass(frozen=True)
class Judge:
    classifier: Classifier
    tokenize: WordPiece

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[Judgement]:
        encoded, found = self.tokenize(texts), dict[int, Judgement]()
        for batch in by_length(encoded, 2048):
            logits = self.classifier.logits([encoded[n] for n in batch])
            chances = (head.softmax(-1).tolist() for head in logits)
            found.update(zip(batch, map(_judgement, *chances), strict=True))
        return [found[n] for n in range(len(texts))]


def _judgement(worth: list[float], forms: list[float], numbers: list[float]) -> Judgement:
    telling, distinctive, _, unfit = worth
    modifier, adjective, *others = forms
    merged = [modifier + adjective, *others]
    form = FORMS[1 + merged.index(max(merged))]
    if min(modifier, max(numbers)) > _SURE:
        form = "modifier"
    return Judgement(
        fit=round(1 - unfit, 2),
        telling=round((telling + _DISTINCTIVE * distinctive) / (1 - unfit + 1e-6), 2),
        form=form,
        number=NUMBERS[numbers.index(max(numbers))],
        confidence=round(max(merged), 2),
    )
