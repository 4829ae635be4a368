"""Trains any task for a budget of tokens: warm-up and decay, the best weights on dev, resuming."""

import copy
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import torch

from pipelines.errors import WhybeamError
from pipelines.training.checkpoints import Checkpoints, Progress
from pipelines.training.task import Batch, Task

log = logging.getLogger("whybeam")

_EVALUATIONS = 6
_CURVE_POINTS = 60
_CHECKPOINT_SECONDS = 300
# Of a budget in minutes, the rest goes to evaluation and checkpoints.
_STEP_SHARE = 0.92


@dataclass(frozen=True, kw_only=True)
class Loop:
    task: Task
    warmup: float
    dtype: torch.dtype
    seed: int

    def tokens_in(self, minutes: float) -> int:
        """Times a few steps that change nothing, to turn minutes into a budget."""
        weights = copy.deepcopy(self.task.model.state_dict())
        optimizer, rates = self._optimizer(), []
        for batch in islice(self.task.batches(0), 7):
            start = time.perf_counter()
            self._step(batch, optimizer)
            rates.append(batch.tokens / (time.perf_counter() - start))
        self.task.model.load_state_dict(weights)
        # The first steps pay for memory and kernels.
        return max(1, round(fmean(rates[2:]) * minutes * 60 * _STEP_SHARE))

    def run(self, budget: int, folder: str) -> Progress:
        """Leaves the task's model with the weights that did best on dev."""
        optimizer = self._optimizer()
        peaks = [group["lr"] for group in optimizer.param_groups]
        checkpoints = Checkpoints(folder, self.task.model, optimizer)
        progress = checkpoints.resume()
        if progress.step:
            log.info("train: resuming at step %d", progress.step)
        batches, dev = self.task.batches(progress.position), self.task.dev_batches()
        recent: list[dict[str, float]] = []
        saved = time.monotonic()
        while progress.tokens < budget:
            start, batch = time.monotonic(), next(batches)
            before, after = (
                progress.tokens / budget,
                min((progress.tokens + batch.tokens) / budget, 1),
            )
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * learning_rate_share((before + after) / 2, self.warmup)
            torch.manual_seed(self.seed % 2**31 * 2**31 + progress.step)
            recent.append(self._step(batch, optimizer))
            progress.step += 1
            progress.tokens += batch.tokens
            progress.position = batch.position
            progress.seconds += time.monotonic() - start

            if _crosses(before, after, _CURVE_POINTS):
                _record(progress, "train", recent, budget)
                recent = []
            evaluates = _crosses(before, after, _EVALUATIONS)
            if evaluates and dev:
                loss = _record(progress, "dev", self._evaluate(dev), budget)
                if progress.best_dev_loss is None or loss < progress.best_dev_loss:
                    progress.best_dev_loss, progress.best_step = loss, progress.step
                    checkpoints.save_best()
            if evaluates or time.monotonic() - saved > _CHECKPOINT_SECONDS:
                checkpoints.save(progress)
                saved = time.monotonic()
        if progress.best_step is not None:
            checkpoints.load_best()
        return progress

    def _optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.task.parameter_groups(), betas=(0.9, 0.98), fused=True)

    def _measure(self, batch: Batch) -> dict[str, torch.Tensor]:
        device = next(self.task.model.parameters()).device
        with torch.autocast(device.type, self.dtype, enabled=self.dtype != torch.float32):
            return self.task.measure(batch)

    def _step(self, batch: Batch, optimizer: torch.optim.Optimizer) -> dict[str, float]:
        self.task.model.train()
        measures = self._measure(batch)
        measures["loss"].backward()
        norm = torch.nn.utils.clip_grad_norm_(self.task.model.parameters(), 1.0)
        if not math.isfinite(norm):
            raise WhybeamError(
                "The loss is no longer finite, so training stopped; the last good checkpoint is "
                "in _training. Start again with a lower --set learning_rate, or --precision fp32."
            )
        optimizer.step()
        optimizer.zero_grad()
        return {name: value.item() for name, value in measures.items()}

    @torch.no_grad()
    def _evaluate(self, batches: Sequence[Batch]) -> list[dict[str, float]]:
        self.task.model.eval()
        return [{k: v.item() for k, v in self._measure(batch).items()} for batch in batches]


def learning_rate_share(done: float, warmup: float) -> float:
    """Rises in a line through the warm-up, then falls in a line to zero."""
    return done / warmup if done < warmup else (1 - done) / (1 - warmup)


def _crosses(before: float, after: float, marks: int) -> bool:
    return int(before * marks) != int(after * marks)


def _record(
    progress: Progress, curve: str, measures: Sequence[dict[str, float]], budget: int
) -> float:
    means = {name: round(fmean(m[name] for m in measures), 4) for name in measures[0]}
    progress.curves[curve].append({"tokens": progress.tokens, **means})
    log.info(
        "train: %3.0f%%  %s%s  %.0f tokens/s",
        min(100 * progress.tokens / budget, 100),
        "dev " if curve == "dev" else "",
        "  ".join(f"{name} {value:.3f}" for name, value in means.items()),
        progress.tokens / progress.seconds,
    )
    return means["loss"]
