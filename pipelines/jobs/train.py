"""`whybeam train`: fine-tunes UCEpic on prepared reviews. It runs on one machine, without Beam."""

import logging
from dataclasses import asdict, replace
from typing import Any

from torch import Tensor

from pipelines.assets import hub_model
from pipelines.assets.backbones import backbone_tokenizer, model_digest
from pipelines.errors import UsageError
from pipelines.jobs.options import CPU_BACKBONE, GPU_BACKBONE, TrainOptions
from pipelines.recipes import changed
from pipelines.store import files
from pipelines.store.fingerprint import differences, fingerprint
from pipelines.store.models import StoredModel
from pipelines.store.prepared import Prepared
from pipelines.store.stages import StoredExamples
from pipelines.training.devices import best_device, training_dtype
from pipelines.training.insertion import InsertionTask
from pipelines.training.loop import Loop
from ucepic_core.aspects import Aspects
from ucepic_core.backbone import load_backbone
from ucepic_core.initialise import initialise
from ucepic_core.model import ModelConfig
from ucepic_core.recipe import RECIPES, Examples, Recipe

log = logging.getLogger("whybeam")

# Raise it whenever the same data and settings train other weights.
_VERSION = 1


def train(options: TrainOptions) -> StoredModel:
    data, device = Prepared.open(options.data), best_device()
    recipe = _recipe(options, data)
    init = StoredModel.open(options.init) if options.init else None
    backbone = options.backbone or (GPU_BACKBONE if device.type == "cuda" else CPU_BACKBONE)
    settings = {
        "version": _VERSION,
        "stages": data.stages.manifest.fingerprint,
        "start": init.model_id if init else model_digest(backbone),
        "training": asdict(recipe.training),
        "encoder": data.aspects.manifest.settings["encoder"],
        "precision": options.precision,
        "minutes": options.train_minutes,
        "tokens": options.train_tokens,
        "epochs": options.train_epochs,
        "seed": options.seed,
    }
    work = files.join(options.out, "_training")
    if finished := _finished(options, settings):
        files.remove(work)
        return finished

    if init:
        init.check()
    tokenizer = init.tokenizer() if init else backbone_tokenizer(backbone)
    if tokenizer.digest() != data.stages.manifest.settings["tokenizer"]:
        raise UsageError(
            f"{options.data} was prepared with another tokenizer than that of "
            f"{options.init or backbone}. Give `prepare` and `train` the same --backbone or model."
        )
    data.stages.check()
    examples = StoredExamples(data.stages, "train")
    if not examples:
        raise UsageError(
            f"{options.data} has no training examples: no review has a clean, whole sentence of "
            "the right length. Add reviews, or prepare with --set publishable_only=false."
        )
    knowledge = data.knowledge()
    shape, weights = _from_model(init, knowledge.aspects) if init else _from_backbone(backbone)
    network = initialise(
        shape, weights, settings=recipe.training, aspects=knowledge.aspects, tokenizer=tokenizer
    )
    task = InsertionTask(
        model=network.to(device),
        tokenizer=tokenizer,
        settings=recipe.training,
        train=examples,
        dev=StoredExamples(data.stages, "dev"),
        seed=options.seed,
    )
    dtype = training_dtype(options.precision, device)
    loop = Loop(task=task, warmup=recipe.training.warmup, dtype=dtype, seed=options.seed)

    run = files.join(work, fingerprint(settings))
    budget = _budget(options, loop, task, files.join(run, "budget.json"))
    log.info(
        "train: %s tokens, from %s examples, on %s", f"{budget:,}", f"{len(examples):,}", device
    )
    progress = loop.run(budget, run)
    summary = {
        "budget": budget,
        "examples": len(examples),
        "device": device.type,
        "dtype": str(dtype),
    }
    model = StoredModel.save(
        options.out,
        network.cpu(),
        tokenizer,
        knowledge,
        recipe=recipe,
        settings=settings,
        training=summary | asdict(progress),
    )
    files.remove(work)
    return model


def _recipe(options: TrainOptions, data: Prepared) -> Recipe:
    prepared = data.stages.manifest.settings
    if options.recipe not in (None, prepared["recipe"]):
        raise UsageError(
            f"{options.data} was prepared with --recipe {prepared['recipe']}. "
            f"Prepare it with --recipe {options.recipe}, or leave that flag out."
        )
    recipe = replace(RECIPES[prepared["recipe"]], examples=Examples(**prepared["examples"]))
    return changed(recipe, options.set, "training")


def _finished(options: TrainOptions, settings: dict[str, Any]) -> StoredModel | None:
    """The model that this very run made before. Another run's is refused, unless overwritten."""
    old = StoredModel.find(options.out)
    if old is None or old.settings == settings:
        return old
    if options.overwrite:
        return None
    raise UsageError(
        f"{options.out} was trained from other data or settings: "
        f"{'; '.join(differences(old.settings, settings))}. "
        "Pass --overwrite to replace it, or choose another --out."
    )


def _from_backbone(name: str) -> tuple[ModelConfig, dict[str, Tensor]]:
    try:
        return load_backbone(hub_model(name))
    except ValueError as error:
        raise UsageError(f"--backbone {name} cannot be used: {error}. Give a RoBERTa.") from None


def _from_model(model: StoredModel, aspects: Aspects) -> tuple[ModelConfig, dict[str, Tensor]]:
    network = model.network()
    weights = network.state_dict()
    if model.knowledge().aspects.digest() != aspects.digest():
        del weights["aspects.weight"]
    return network.config, weights


def _budget(options: TrainOptions, loop: Loop, task: InsertionTask, path: str) -> int:
    """Stored, so that a resumed run keeps its schedule however fast the machine is now."""
    if not files.exists(path):
        if options.train_minutes:
            tokens = loop.tokens_in(options.train_minutes)
        else:
            tokens = options.train_tokens or round(
                (options.train_epochs or 1) * task.tokens_an_epoch()
            )
        files.write_json(path, max(tokens, 1))
    return files.read_json(path)
