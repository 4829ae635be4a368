"""What `explain` and `backfill` share: the model and the options, as the steps that use them."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from pipelines.jobs.options import WritingOptions
from pipelines.recipes import changed
from pipelines.rules import business_rules
from pipelines.store.fingerprint import fingerprint
from pipelines.store.models import StoredModel
from pipelines.store.references import References
from pipelines.store.workspace import Workspace
from pipelines.transforms.generation import Generation
from pipelines.transforms.pairs import GivenPairs, Pairs
from pipelines.transforms.planning import Planning, PlanRequests
from ucepic_core.recipe import RECIPES

# Raise it whenever the same requests and model give other rows.
_VERSION = 1


class Writing:
    """Constructing it checks the model and the files of rules."""

    def __init__(self, options: WritingOptions, defaults: Mapping[str, str] | None = None) -> None:
        self.options, self.model = options, StoredModel.open(options.model)
        self.model.require_fine_tuned()
        self.model.check()
        preset = RECIPES[options.recipe] if options.recipe else self.model.recipe
        recipe = replace(self.model.recipe, decoding=preset.decoding)
        recipe = changed(recipe, {**(defaults or {}), **options.set}, "decoding")
        rules, self.item_phrases = business_rules(options)
        self.generation = Generation(
            model=self.model,
            recipe=recipe,
            rules=rules,
            fallback=options.fallback,
            precision=options.precision,
            batch_tokens=options.batch_tokens,
        )
        # All that a row depends on besides its request.
        self.basis = {
            "version": _VERSION,
            "model": self.model.model_id,
            "rules": {
                **asdict(rules),
                "banned": fingerprint(rules.banned) if rules.banned else None,
            },
            "fallback": options.fallback,
            "decoding": asdict(recipe.decoding),
            "precision": options.precision,
        }
        self.settings = self.basis | {
            "mode": options.mode,
            "item_phrases": self.item_phrases and self.item_phrases.identity,
            "seed": options.seed,
        }

    def plan(
        self,
        space: Workspace,
        pairs: Pairs,
        references: Callable[[], References],
        *,
        buckets: int,
        settings: Mapping[str, Any],
        from_file: bool,
    ) -> PlanRequests:
        planning = Planning(
            references=references,
            buckets=buckets,
            model=self.model,
            mode=self.options.mode,
            rules=self.generation.rules,
            max_phrases=self.generation.recipe.decoding.max_phrases,
            seed=self.options.seed,
        )
        return PlanRequests(
            space,
            pairs,
            GivenPairs(self.item_phrases) if self.item_phrases else None,
            planning,
            settings=settings,
            max_reject_rate=self.options.read.max_reject_rate if from_file else None,
        )
