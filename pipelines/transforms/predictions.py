"""From reviews to GEF's `predictions`, through RunInference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.options import Precision
from pipelines.store.gef_models import StoredGef
from pipelines.store.tally import Tally
from pipelines.transforms.rows import Row


@dataclass(frozen=True, kw_only=True)
class Prediction:
    model: StoredGef
    precision: Precision
    comment_tokens: int | None

    @property
    def probe(self) -> Row:
        return {"text": "Fine.", "rating": None, self.model.config["form"]: None}

    def load(self) -> tuple[Any, int]:
        from pipelines.training.devices import best_device, gef_batch_tokens, inference_dtype

        device = best_device()
        network = self.model.network().to(device, inference_dtype(self.precision, device))
        return (network, self.model.codec()), gef_batch_tokens(self.model.config["encoder"], device)

    def apply(
        self, model: Any, rows: Sequence[Row], batch_tokens: int, tally: Tally
    ) -> Iterable[Row]:
        network, codec = model
        found = codec.predict(network, rows, batch_tokens=batch_tokens, length=self.comment_tokens)
        for row, own in zip(rows, found, strict=True):
            tally.note("labelled" if row["rating"] is not None else "unlabelled")
            yield {**row, "gold": row[codec.blueprint.form], **own, "model_id": self.model.model_id}
