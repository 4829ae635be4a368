"""`whybeam demo`: `run` on the bundled sample."""

import logging
from importlib import resources

from pipelines.jobs.options import DemoOptions, RunOptions
from pipelines.jobs.run import Run, run


def demo(options: DemoOptions) -> Run:
    logging.getLogger("whybeam").info("The sample is synthetic: its places and users are invented.")
    with resources.as_file(resources.files("pipelines") / "sample" / "reviews.jsonl") as sample:
        return run(RunOptions(input=[str(sample)], **vars(options)))
