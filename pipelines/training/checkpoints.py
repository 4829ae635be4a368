"""A run's state on disk, in safetensors: what it takes to go on as if it had never stopped."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.training.task import Batch


@dataclass(kw_only=True)
class Progress:
    step: int = 0
    tokens: int = 0
    position: int = 0
    seconds: float = 0.0
    best_dev_loss: float | None = None
    best_step: int | None = None
    curves: dict[str, list[dict[str, float]]] = field(
        default_factory=lambda: {"train": [], "dev": []}
    )

    def advance(self, batch: Batch, seconds: float) -> None:
        self.step += 1
        self.tokens += batch.tokens
        self.position = batch.position
        self.seconds += seconds

    def record(self, curve: str, measures: Sequence[Mapping[str, float]]) -> None:
        means = {name: round(fmean(m[name] for m in measures), 4) for name in measures[0]}
        self.curves[curve].append({"tokens": self.tokens, **means})


@dataclass(frozen=True)
class Checkpoints:
    folder: str
    model: nn.Module
    optimizer: torch.optim.Optimizer

    def save(self, progress: Progress) -> None:
        tensors = {f"model/{name}": weight for name, weight in self._trained().items()}
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": value for name, value in state.items()}
        # One file, so that the weights and the position are never of different moments.
        encoded = bytearray(json.dumps(asdict(progress)).encode())
        self._write("last", {**tensors, "progress": torch.frombuffer(encoded, dtype=torch.uint8)})

    def resume(self) -> Progress:
        if not files.exists(self._path("last")):
            return Progress()
        tensors = self._read("last")
        progress = Progress(**json.loads(tensors.pop("progress").numpy().tobytes()))
        weights: dict[str, Tensor] = {}
        moments: dict[int, dict[str, Any]] = {}
        for key, tensor in tensors.items():
            match key.split("/"):
                case ["model", name]:
                    weights[name] = tensor
                case ["optimizer", index, name]:
                    moments.setdefault(int(index), {})[name] = tensor.clone()
        self.model.load_state_dict(weights, strict=False)
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        return progress

    def save_best(self) -> None:
        self._write("best", self._trained())

    def load_best(self) -> None:
        self.model.load_state_dict(self._read("best"), strict=False)

    def _trained(self) -> dict[str, Tensor]:
        return {name: p.data for name, p in self.model.named_parameters() if p.requires_grad}

    def _path(self, name: str) -> str:
        return files.join(self.folder, f"{name}.safetensors")

    def _write(self, name: str, tensors: dict[str, Tensor]) -> None:
        files.write_bytes(self._path(name), safetensors.torch.save(tensors))

    def _read(self, name: str) -> dict[str, Tensor]:
        try:
            return safetensors.torch.load(files.read_bytes(self._path(name)))
        except (safetensors.SafetensorError, FileNotFoundError):
            raise UsageError(
                f"The checkpoint {self._path(name)} is missing or damaged. Remove its folder to "
                "train from the start."
            ) from None
