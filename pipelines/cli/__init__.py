"""The `whybeam` command. It parses, calls a job and prints."""

from pipelines.cli.program import main

__all__ = ["main"]
