"""`whybeam explain`: plan, generate and gate an explanation for each pair."""

from dataclasses import asdict, replace
from typing import Any

from pipelines.errors import UsageError
from pipelines.jobs.options import ExplainOptions
from pipelines.recipes import changed
from pipelines.runner import pipeline
from pipelines.sources import Pair, Source, open_source
from pipelines.store import files, schemas
from pipelines.store.fingerprint import fingerprint
from pipelines.store.models import StoredModel
from pipelines.store.prepared import Prepared
from pipelines.store.table import Table
from pipelines.store.workspace import Workspace
from pipelines.transforms.generation import GenerateExplanations, Generation
from pipelines.transforms.pairs import GivenPairs, GoldPairs, HeldOutPairs, Pairs, SampledPairs
from pipelines.transforms.planning import Planning, PlanRequests
from pipelines.transforms.tables import Start, Then
from ucepic_core.recipe import RECIPES
from ucepic_core.requests import Rules

# Raise it whenever the same pairs and model give other rows.
_VERSION = 1


def explain(options: ExplainOptions) -> Table:
    data, model = Prepared.open(options.data), StoredModel.open(options.model)
    preset = RECIPES[options.recipe] if options.recipe else model.recipe
    recipe = changed(replace(model.recipe, decoding=preset.decoding), options.set, "decoding")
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
        "rules": {**asdict(rules), "banned": fingerprint(rules.banned) if rules.banned else None},
        "fallback": options.fallback,
        "decoding": asdict(recipe.decoding),
        "precision": options.precision,
        "seed": options.seed,
    }

    space = Workspace(options.out, "explain", options.overwrite)
    planning = Planning(
        data=data,
        model=model,
        mode=options.mode,
        rules=rules,
        max_phrases=recipe.decoding.max_phrases,
        seed=options.seed,
    )
    plan = PlanRequests(
        space,
        SampledPairs(pairs, options.limit_pairs, options.seed) if options.limit_pairs else pairs,
        GivenPairs(item_phrases) if item_phrases else None,
        planning,
        settings=settings,
        max_reject_rate=options.read.max_reject_rate if options.pairs else None,
    )
    table = space.table(
        "explanations", schemas.EXPLANATIONS, settings, carry=plan.carry, rejects=True
    )
    generation = Generation(
        model=model,
        recipe=recipe,
        rules=rules,
        fallback=options.fallback,
        precision=options.precision,
        batch_tokens=options.batch_tokens,
    )
    if not table.finished:
        model.check()
        with pipeline(options.runner, options.out) as p:
            generate = GenerateExplanations(plan.requests, table, generation)
            p | Start() | plan | generate | Then(space.clean)
    space.clean()
    return table.table()


def business_rules(options: ExplainOptions) -> tuple[Rules, Source[Pair] | None]:
    """Reads the banned words, and opens the phrases of each item."""
    banned = _banned_words(options.banned_words) if options.banned_words else []
    rules = Rules(banned=banned, min_words=options.min_words, max_words=options.max_words)
    if not options.item_phrases:
        return rules, None
    item_phrases = open_source([options.item_phrases], options.read, "pairs")
    if "keyphrases" not in item_phrases.fields:
        raise UsageError(
            f"{options.item_phrases} has no keyphrases column. "
            "Add one, or name it with --column keyphrases=HEADER."
        )
    return rules, item_phrases


def _banned_words(path: str) -> list[str]:
    if not files.exists(path):
        raise UsageError(f"There is no file {path}. --banned-words takes a file, one word a line.")
    raw = files.read_bytes(path)
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    return sorted({line.strip() for line in text.splitlines()} - {""})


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
