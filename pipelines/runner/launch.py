"""Building a pipeline, running it, and reporting how it ended."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

import apache_beam as beam
from apache_beam.pipeline import AppliedPTransform, PipelineVisitor
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from pipelines.errors import WhybeamError
from pipelines.options import Runner
from pipelines.runner.configs import new_pipeline
from pipelines.runner.failures import original, reported
from pipelines.runner.processes import WorkerDiedError
from pipelines.runner.progress import watch
from pipelines.store.draft import Draft
from pipelines.transforms.tables import Publish


@contextmanager
def pipeline(runner: Runner, out: str, reads: Iterable[str] = ()) -> Iterator[beam.Pipeline]:
    """Gives an empty pipeline, and runs it to its end when the block is left.

    What a step raises is raised here. `out` is the folder that the job writes.
    """
    graph = new_pipeline(runner, [out, *reads])
    yield graph
    drafts = _Drafts()
    graph.visit(drafts)
    local = isinstance(graph.runner, FnApiRunner)
    try:
        with _beam_silenced() if local else nullcontext(), watch(drafts.found):
            result = graph.run()
            try:
                result.wait_until_finish()
            except KeyboardInterrupt:
                if not local:  # Else it would go on writing beside the rerun.
                    result.cancel()
                raise
        return
    except WorkerDiedError as error:
        failure: BaseException = WhybeamError(
            f"{error}\nThe finished parts are kept in {out}: run the job again to resume."
        )
    except Exception as error:
        failure = original(error) if local else reported(error) or error
    # Raised out here, so that Beam's copy is not chained to it.
    raise failure


class _Drafts(PipelineVisitor):
    def __init__(self) -> None:
        self.found: list[Draft] = []

    def enter_composite_transform(self, node: AppliedPTransform) -> None:
        if isinstance(node.transform, Publish):
            self.found.append(node.transform.draft)


@contextmanager
def _beam_silenced() -> Iterator[None]:
    """Beam logs a step's error, with its traceback, before it raises it."""
    logger = logging.getLogger("apache_beam")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
