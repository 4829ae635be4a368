"""PETER on the benchmark's cases, trained by the loop that trains UCEpic."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from benchmarks.table3.cases import Case
from benchmarks.table3.peter import PADDING, SPECIAL, UNKNOWN, Example, Peter, Shape
from pipelines.errors import WhybeamError
from pipelines.options import Budget, Precision
from pipelines.store import files
from pipelines.training.budget import stored_budget
from pipelines.training.devices import best_device, training_dtype
from pipelines.training.loop import Loop
from pipelines.training.task import Batch
from ucepic_core.recipe import PAPER
from ucepic_core.seeds import seeded
from ucepic_core.text.ranking import ranked

_TOKEN = re.compile(r"\w+(?:['\u2019]\w+)*|[^\w\s]")
_WORDS, _PHRASE_WORDS, _STARS = 20_000, 20, 5
# The paper's batches of 128, with SGD, would be too few steps for a budget of minutes.
_BATCH, _LEARNING_RATE, _DEV_BATCHES = 32, 5e-4, 12


class Codec:
    """Knows the training cases' users, items and commonest words."""

    def __init__(self, train: Sequence[Case], *, reads_phrase: bool) -> None:
        self.reads_phrase = reads_phrase
        counts = Counter(word for case in train for word in _tokens(case.target))
        self.spelling = ["unk" for _ in SPECIAL] + ranked(counts)[:_WORDS]
        self.words = _numbered(self.spelling[len(SPECIAL) :], len(SPECIAL))
        self.users = _numbered(sorted({case.user_id for case in train}), PADDING + 1)
        self.items = _numbered(sorted({case.item_id for case in train}), PADDING + 1)

    def network(self, shape: Shape) -> Peter:
        users, items = len(self.users) + 1, len(self.items) + 1
        return Peter(shape, users=users, items=items, words=len(self.spelling))

    def prompt(self, user_id: str, item_id: str, phrases: Sequence[str]) -> Example:
        return Example(
            user=self.users.get(user_id, PADDING),
            item=self.items.get(item_id, PADDING),
            phrase=self._encode(" ".join(phrases))[:_PHRASE_WORDS] if self.reads_phrase else (),
        )

    def example(self, case: Case, epoch: int) -> Example:
        """Each epoch gives the next of the case's phrases."""
        phrases = [case.keyphrases[case.drawn[epoch % len(case.drawn)]]] if case.drawn else []
        rating = None if case.liking is None else _STARS * case.liking
        prompt = self.prompt(case.user_id, case.item_id, phrases)
        return replace(prompt, text=self._encode(case.target), rating=rating)

    def _encode(self, text: str) -> list[int]:
        return [self.words.get(word, UNKNOWN) for word in _tokens(text)]


@dataclass(frozen=True, kw_only=True)
class PeterTask:
    model: Peter
    codec: Codec
    train: Sequence[Case]
    dev: Sequence[Case]
    seed: int

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.model.parameters()), "lr": _LEARNING_RATE}]

    def batches(self, position: int) -> Iterator[Batch]:
        first, skipped = divmod(position, math.ceil(len(self.train) / _BATCH))
        for epoch in count(first):
            for batch in self._epoch(self.train, epoch)[skipped if epoch == first else 0 :]:
                position += 1
                yield replace(batch, position=position)

    def dev_batches(self) -> Sequence[Batch]:
        return self._epoch(self.dev[: _DEV_BATCHES * _BATCH], 0)

    def tokens_an_epoch(self) -> int:
        return sum(batch.tokens for batch in self._epoch(self.train, 0))

    def observe(self, dev_curve: Sequence[Mapping[str, float]]) -> None:
        """Nothing here depends on it."""

    def measure(self, batch: Batch, share: slice) -> dict[str, Tensor]:
        losses = self.model.losses(batch.examples[share])
        if not self.model.training:  # The text alone chooses the checkpoint, as it does UCEpic's.
            losses["loss"] = losses["text_loss"]
        return {name: values.sum() / len(batch.examples) for name, values in losses.items()}

    def _epoch(self, cases: Sequence[Case], epoch: int) -> list[Batch]:
        """Batches of like lengths, so that the budget is not spent on padding."""
        rng = seeded(self.seed, epoch)
        examples = [self.codec.example(case, epoch) for case in cases]
        examples.sort(key=lambda example: len(example) + 4 * rng.random())
        cut = [examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH)]
        return [Batch(some, sum(map(len, some))) for some in rng.sample(cut, len(cut))]


@dataclass(frozen=True, kw_only=True)
class StoredPeter:
    folder: Path
    codec: Codec
    shape: Shape

    def train(
        self,
        train: Sequence[Case],
        dev: Sequence[Case],
        *,
        budget: Budget,
        precision: Precision,
        seed: int,
    ) -> dict[str, Any]:
        """How the training went. It resumes, and a finished one is not done again."""
        card, work = str(self.folder / "training.json"), str(self.folder / "_training")
        if not files.exists(card):
            torch.manual_seed(seed)
            device = best_device()
            model = self.codec.network(self.shape).to(device)
            loop = Loop(
                task=PeterTask(model=model, codec=self.codec, train=train, dev=dev, seed=seed),
                warmup=PAPER.training.warmup,
                dtype=training_dtype(precision, device),
                micro_batch_tokens=4096,
                seed=seed,
            )
            tokens = stored_budget(budget, loop, work)
            if (progress := loop.run(tokens, work)).tokens < tokens:
                raise WhybeamError("PETER's loss is no longer finite. Use --precision fp32.")
            files.write_bytes(self._weights, safetensors.torch.save(model.cpu().state_dict()))
            files.write_json(card, asdict(progress) | {"budget": tokens})
        files.remove(work)
        return files.read_json(card)

    def network(self) -> Peter:
        model = self.codec.network(self.shape)
        model.load_state_dict(safetensors.torch.load_file(self._weights))
        return model.to(best_device()).eval()

    def write(self, model: Peter, prompts: Sequence[Example]) -> list[str]:
        texts = model.write(prompts, PAPER.examples.max_target_tokens)
        return [" ".join(self.codec.spelling[word] for word in text) for text in texts]

    @property
    def _weights(self) -> str:
        return str(self.folder / "model.safetensors")


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def _numbered(names: Iterable[str], first: int) -> dict[str, int]:
    return {name: n for n, name in enumerate(names, first)}
