"""`whybeam explain`: plan, generate and gate an explanation for each pair."""

from dataclasses import asdict, replace
from typing import Any

import apache_beam as beam

from pipelines.errors import UsageError
from pipelines.jobs.options import ExplainOptions
from pipelines.recipes import changed
from pipelines.rules import business_rules
from pipelines.sources import open_source
from pipelines.store import schemas
from pipelines.store.fingerprint import fingerprint
from pipelines.store.models import StoredModel
from pipelines.store.prepared import Prepared
from pipelines.store.table import Table
from pipelines.transforms.generation import Generation
from pipelines.transforms.inference import Infer
from pipelines.transforms.job import Job
from pipelines.transforms.pairs import GivenPairs, GoldPairs, HeldOutPairs, Pairs, SampledPairs
from pipelines.transforms.planning import Planning, PlanRequests
from ucepic_core.recipe import RECIPES

# Raise it whenever the same pairs and model give other rows.
_VERSION = 1


def explain(options: ExplainOptions) -> Table:
    job = Explain(options)
    job.run()
    return job.table.table()


class Explain(Job):
    """Publishes `explanations` and `rejects/explain`. Every pair is in one of them."""

    def __init__(self, options: ExplainOptions) -> None:
        super().__init__(options)
        data, model = Prepared.open(options.data), StoredModel.open(options.model)
        model.require_fine_tuned()
        model.check()
        preset = RECIPES[options.recipe] if options.recipe else model.recipe
        # A gold phrase gets no company, so that the model starts from what the baselines get.
        alone = {"max_phrases": "1"} if options.constraints == "gold" else {}
        recipe = replace(model.recipe, decoding=preset.decoding)
        recipe = changed(recipe, {**alone, **options.set}, "decoding")
        rules, item_phrases = business_rules(options)
        pairs, which = _pairs(options, data, model)
        settings = {
            "version": _VERSION,
            "references": data.item_references.manifest.fingerprint,
            "model": model.model_id,
            **which,
            "limit_pairs": options.limit_pairs,
            "mode": options.mode,
            "item_phrases": item_phrases and item_phrases.identity,
            "rules": {
                **asdict(rules),
                "banned": fingerprint(rules.banned) if rules.banned else None,
            },
            "fallback": options.fallback,
            "decoding": asdict(recipe.decoding),
            "precision": options.precision,
            "seed": options.seed,
        }

        planning = Planning(
            data=data,
            model=model,
            mode=options.mode,
            rules=rules,
            max_phrases=recipe.decoding.max_phrases,
            seed=options.seed,
        )
        self.plan = PlanRequests(
            self.space,
            SampledPairs(pairs, options.limit_pairs, options.seed)
            if options.limit_pairs
            else pairs,
            GivenPairs(item_phrases) if item_phrases else None,
            planning,
            settings=settings,
            max_reject_rate=options.read.max_reject_rate if options.pairs else None,
        )
        self.table = self.space.table(
            "explanations", schemas.EXPLANATIONS, settings, carry=self.plan.carry, rejects=True
        )
        generation = Generation(
            model=model,
            recipe=recipe,
            rules=rules,
            fallback=options.fallback,
            precision=options.precision,
            batch_tokens=options.batch_tokens,
        )
        self.generate = Infer(self.plan.requests, self.table, generation, min_rows=32)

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
