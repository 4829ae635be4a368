"""From requests to `explanations`, through RunInference."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import apache_beam as beam
from apache_beam.ml.inference.base import ModelHandler, RunInference

from pipelines.options import Precision
from pipelines.store.draft import Draft
from pipelines.store.models import StoredModel
from pipelines.store.tally import Tally
from pipelines.transforms.parser import parser
from pipelines.transforms.planning import rejected
from pipelines.transforms.splitting import Row
from pipelines.transforms.tables import PendingParts, Publish
from ucepic_core.explanation import Explanation
from ucepic_core.recipe import Recipe
from ucepic_core.requests import Request, Rules, Unmeetable

# A part's name, and its requests.
Work = tuple[str, list[Row]]
# A part's name, its rows, and what became of its other requests.
Done = tuple[str, list[Row], Tally]

_PARTS_WANTED = 24
_PART_ROWS = (32, 4096)
_BATCH_TOKENS = {"cpu": 4096, "cuda": 131_072}


@dataclass(frozen=True, kw_only=True)
class Generation:
    model: StoredModel
    recipe: Recipe
    rules: Rules
    fallback: Literal["retrieved", "template", "none"]
    precision: Precision
    batch_tokens: int | None


class GenerateExplanations(beam.PTransform):
    """Signal -> signal, once `explanations` is published.

    An element is a whole part, cut by the number of requests alone. Batches are therefore the same
    for any number of workers, and so are a model's floats.
    """

    def __init__(self, requests: Draft, explanations: Draft, generation: Generation) -> None:
        super().__init__()
        self.requests, self.explanations, self.generation = requests, explanations, generation

    def expand(self, signal: beam.PCollection) -> beam.PCollection:
        parts = partial(_slices, self.requests)
        return (
            signal
            | PendingParts(self.explanations, parts)
            | "Read requests" >> beam.Map(_read, self.requests)
            | "Generate" >> RunInference(ExplainerHandler(self.generation))
            | "Write explanations" >> beam.Map(_write, self.explanations)
            | Publish(self.explanations, parts)
        )


class ExplainerHandler(ModelHandler[Work, Done, Any]):
    def __init__(self, generation: Generation) -> None:
        super().__init__()
        self.generation = generation

    def load_model(self) -> Any:
        from pipelines.training.devices import best_device, inference_dtype
        from ucepic_core.explainer import Explainer

        settings, device = self.generation, best_device()
        return Explainer(
            settings.model.network().to(device, inference_dtype(settings.precision, device)),
            settings.model.tokenizer(),
            settings.model.knowledge(),
            parser(),
            recipe=settings.recipe,
            rules=settings.rules,
            fallback=settings.fallback,
            batch_tokens=settings.batch_tokens or _BATCH_TOKENS[device.type],
        )

    def batch_elements_kwargs(self) -> dict[str, int]:
        return {"min_batch_size": 1, "max_batch_size": 1}

    def get_num_bytes(self, batch: Sequence[Work]) -> int:
        return sum(len(row["request"]) for _, rows in batch for row in rows)

    def run_inference(
        self, batch: Sequence[Work], model: Any, inference_args: dict[str, Any] | None = None
    ) -> Iterable[Done]:
        return [self._explain(name, rows, model) for name, rows in batch]

    def _explain(self, name: str, rows: list[Row], explainer: Any) -> Done:
        requests = [Request.from_json(json.loads(row["request"])) for row in rows]
        tally, written, model_id = Tally(), [], self.generation.model.model_id
        for row, request, result in zip(rows, requests, explainer(requests), strict=True):
            if isinstance(result, Unmeetable):
                tally.reject(rejected(row, result))
            else:
                tally.note(result.method)
                written.append({**row, **_columns(request, result), "model_id": model_id})
        return name, written, tally


def _columns(request: Request, explanation: Explanation) -> Row:
    scores = ("fluency", "repetition", "support", "sentiment", "complete")
    return {
        "explanation": explanation.text,
        "mode": "lexical" if explanation.plan.aspect_id is None else "aspect",
        "keyphrases": request.given or explanation.plan.phrases,
        "aspect_id": explanation.plan.aspect_id,
        "method": explanation.method,
        "evidence": explanation.evidence,
        "refused": explanation.refused,
        "stages": explanation.stages,
        **{f"gate_{name}": getattr(explanation.verdict, name) for name in scores},
    }


def _slices(requests: Draft) -> list[tuple[int, int]]:
    """Small parts to share a small job among cores, large ones to fill a GPU."""
    rows = requests.table().num_rows
    size = min(max(rows // _PARTS_WANTED, _PART_ROWS[0]), _PART_ROWS[1])
    return [(start, start + size) for start in range(0, rows, size)]


def _read(part: tuple[str, tuple[int, int]], requests: Draft) -> Work:
    name, ends = part
    return name, [row for rows in requests.table().read_range(*ends) for row in rows.to_pylist()]


def _write(done: Done, explanations: Draft) -> str:
    name, rows, tally = done
    explanations.write(name, rows, tally)
    return name
