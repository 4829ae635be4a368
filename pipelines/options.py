"""The options of each job. The command line and `--config` files derive from these classes.

This module stays light, so that `--help` answers at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field
from typing import Any, Literal

Precision = Literal["auto", "fp32", "bf16"]


def option(help: str, default: Any = MISSING, *, metavar: str | None = None) -> Any:
    """A field that is also a flag. Without a default, the flag is required."""
    metadata = {"help": help, "metavar": metavar}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Runner:
    """Where a job runs. Nothing here changes a row."""

    workers: int | None = option("worker processes of a local run (default: one a core)", None)
    runner_config: str = option("a named runner config, or a YAML file", "direct", metavar="NAME")
    beam_args: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    out: str = option("the folder to write", metavar="DIR")
    seed: int = option("seeds every random choice", 0)
    overwrite: bool = option("replace output made from other input or settings", False)
    runner: Runner = Runner()

    @property
    def reads(self) -> list[str]:
        """The paths that the job's workers read."""
        names = ("data", "model", "pairs", "items", "item_phrases", "explanations")
        given = [*getattr(self, "input", ()), *(getattr(self, name, None) for name in names)]
        return list(filter(None, given))


@dataclass(frozen=True, kw_only=True)
class RecipeOptions:
    recipe: Literal["grounded", "paper"] | None = option(
        "a preset of settings (default: that of the data or model, else grounded)", None
    )
    set: Mapping[str, str] = option("change one setting of the recipe", {}, metavar="NAME=VALUE")
