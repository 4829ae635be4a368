"""`whybeam explain`: plan, generate and gate an explanation for each pair."""

from typing import Any

import apache_beam as beam

from pipelines.errors import UsageError
from pipelines.jobs.options import ExplainOptions
from pipelines.jobs.writing import Writing
from pipelines.sources import open_source
from pipelines.store import schemas
from pipelines.store.models import StoredModel
from pipelines.store.prepared import Prepared
from pipelines.store.table import Table
from pipelines.transforms.inference import Infer
from pipelines.transforms.job import Job
from pipelines.transforms.pairs import (
    GivenPairs,
    GoldPairs,
    HeldOutPairs,
    Pairs,
    SampledPairs,
    require_users,
)


def explain(options: ExplainOptions) -> Table:
    job = Explain(options)
    job.run()
    return job.table.table()


class Explain(Job):
    """Publishes `explanations` and `rejects/explain`. Every pair is in one of them."""

    def __init__(self, options: ExplainOptions) -> None:
        super().__init__(options)
        data = Prepared.open(options.data)
        # A gold phrase gets no company, so that the model starts from what the baselines get.
        writing = Writing(options, {"max_phrases": "1"} if options.constraints == "gold" else {})
        pairs, which = _pairs(options, data, writing.model)
        if options.limit_pairs:
            pairs = SampledPairs(pairs, options.limit_pairs, options.seed)
        settings = {
            **writing.settings,
            "references": data.item_references.manifest.fingerprint,
            **which,
            "limit_pairs": options.limit_pairs,
        }

        self.plan = writing.plan(
            self.space,
            pairs,
            data.references,
            buckets=data.bucket_count,
            settings=settings,
            from_file=bool(options.pairs),
        )
        self.table = self.space.table(
            "explanations", schemas.EXPLANATIONS, settings, carry=self.plan.carry, rejects=True
        )
        self.generate = Infer(self.plan.requests, self.table, writing.generation, min_rows=32)

    @property
    def finished(self) -> bool:
        return self.table.finished

    def steps(self, signal: beam.PCollection) -> beam.PCollection:
        return signal | self.plan | self.generate


def _pairs(
    options: ExplainOptions, data: Prepared, model: StoredModel
) -> tuple[Pairs, dict[str, Any]]:
    """The pairs, and the settings that identify them."""
    if options.pairs:
        source = open_source([options.pairs], options.read, "pairs")
        require_users(source)
        return GivenPairs(source), {"pairs": source.identity}
    pairs = HeldOutPairs(data.reviews, options.split)
    if not pairs.size:
        raise UsageError(
            f"{options.data} has no {options.split} reviews. Give --pairs, or prepare it with "
            "--holdout user or random."
        )
    if options.constraints == "gold":
        aspects = model.knowledge().aspects
        pairs = GoldPairs(data.reviews, options.split, aspects, options.mode, options.seed)
    return pairs, {"pairs": options.split, "constraints": options.constraints}
