"""What the loop needs to know about a model and its data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from torch import Tensor, nn


@dataclass(frozen=True)
class Batch:
    examples: Sequence[Any]
    tokens: int
    # Where the data goes on after this batch.
    position: int = 0


class Task(Protocol):
    @property
    def model(self) -> nn.Module: ...

    def parameter_groups(self) -> list[dict[str, Any]]:
        """AdamW's groups, each with its peak `lr`."""

    def batches(self, position: int) -> Iterator[Batch]:
        """Endless, and the same whenever it starts from the same position."""

    def dev_batches(self) -> Sequence[Batch]: ...

    def tokens_an_epoch(self) -> int: ...

    def observe(self, dev_curve: Sequence[Mapping[str, float]]) -> None:
        """Told before each step how the evaluations so far have gone."""

    def measure(self, batch: Batch, share: slice) -> dict[str, Tensor]:
        """`loss`, and whatever else is worth a curve, of a share of the batch's examples.

        They are scaled so that the shares add up to the batch.
        """
