"""`whybeam demo`: `run` on the bundled sample, or GEF on samples of its own."""

import logging
from importlib import resources

from pipelines.jobs.gef.demo import gef_demo
from pipelines.jobs.gef.explain import Rated
from pipelines.jobs.options import DemoOptions, RunOptions
from pipelines.jobs.run import Run, run


def demo(options: DemoOptions) -> Run | list[Rated]:
    logging.getLogger("whybeam").info("The sample is synthetic: all that it names is invented.")
    if options.gef:
        return gef_demo(options)
    shared = {name: value for name, value in vars(options).items() if name != "gef"}
    with resources.as_file(resources.files("pipelines.sample") / "reviews.jsonl") as sample:
        return run(RunOptions(input=[str(sample)], **shared))
