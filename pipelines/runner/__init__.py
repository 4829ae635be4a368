"""Running a Beam graph: `with pipeline(runner, out) as p: ...`."""

from pipelines.runner.launch import pipeline

__all__ = ["pipeline"]
