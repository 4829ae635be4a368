"""`whybeam demo`: `run` on the bundled sample, or GEF on samples of its own."""

import logging
from dataclasses import replace
from importlib import resources

from pipelines.jobs.gef.demo import gef_demo
from pipelines.jobs.gef.explain import Rated
from pipelines.jobs.options import STARTER, DemoOptions, RunOptions
from pipelines.jobs.run import Run, run
from pipelines.options import Runner

# Not in minutes, or a slower machine would get a worse model.
_TRAIN_TOKENS = 80_000


def demo(options: DemoOptions) -> Run | list[Rated]:
    logging.getLogger("whybeam").info("The sample is synthetic: all that it names is invented.")
    if options.runner == Runner():  # The sample takes less time than a worker takes to start.
        options = replace(options, runner=Runner(workers=1))
    if options.gef:
        return gef_demo(options)
    shared = {name: value for name, value in vars(options).items() if name not in ("gef", "train")}
    if options.train_minutes is None:
        shared |= {"train_tokens": _TRAIN_TOKENS} if options.train else {"model": STARTER}
    with resources.as_file(resources.files("pipelines.sample") / "reviews.jsonl") as sample:
        return run(RunOptions(input=[str(sample)], **shared))
