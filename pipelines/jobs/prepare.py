"""`whybeam prepare`: reviews, keyphrases, aspects, splits, references and stage tuples."""

from functools import partial

from pipelines.assets.backbones import backbone_tokenizer
from pipelines.jobs.options import CPU_BACKBONE, PrepareOptions
from pipelines.recipes import changed
from pipelines.runner import pipeline
from pipelines.sources import open_source
from pipelines.store.models import StoredModel
from pipelines.store.prepared import Prepared
from pipelines.store.workspace import Workspace
from pipelines.transforms.examples import MakeExamples
from pipelines.transforms.knowledge import LearnKnowledge
from pipelines.transforms.reviews import ReadReviews
from pipelines.transforms.splitting import check_users
from pipelines.transforms.tables import Start, Then
from ucepic_core.recipe import GROUNDED, RECIPES


def prepare(options: PrepareOptions) -> Prepared:
    source = open_source(options.input, options.read, "reviews")
    if options.holdout == "user":
        check_users(source, options.read.max_reject_rate)
    model = StoredModel.open(options.model) if options.model else None
    preset = RECIPES[options.recipe] if options.recipe else model.recipe if model else GROUNDED
    recipe = changed(preset, options.set, "examples")
    # The stock RoBERTas share one tokenizer, so the smallest stands for them all.
    stock = partial(backbone_tokenizer, options.backbone or CPU_BACKBONE)
    tokenizer = model.tokenizer if model else stock

    space = Workspace(options.out, "prepare", options.overwrite)
    reviews = ReadReviews(
        space,
        source,
        holdout=options.holdout,
        seed=options.seed,
        max_reject_rate=options.read.max_reject_rate,
    )
    knowledge = LearnKnowledge(
        space,
        reviews.table,
        tokenizer=tokenizer,
        encoder=options.encoder,
        inherited=model.knowledge().aspects if model else None,
        seed=options.seed,
    )
    examples = MakeExamples(
        space, reviews, knowledge, recipe=recipe, tokenizer=tokenizer, seed=options.seed
    )
    tables = [reviews.table, knowledge.statistics, knowledge.aspects, *examples.tables]
    if not all(table.finished for table in tables):
        with pipeline(options.runner, options.out) as p:
            p | Start() | reviews | knowledge | examples | Then(space.clean)
    space.clean()
    return Prepared.open(options.out)
