"""What the comparisons share: real data, a model trained on it, and the form of a result."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.running import Finished, whybeam
from benchmarks.shards import Measured
from pipelines.store.manifest import MANIFEST
from pipelines.store.model_folder import CARD
from pipelines.store.prepared import Prepared

# Fifteen minutes on two cores: the model of docs/results.md.
_TRAINING = "--train-tokens", 376_590, "--precision", "fp32"


class Result(NamedTuple):
    work: str
    ours: str
    against: str = ""
    ratio: float | None = None
    target: str = ""


Results = Iterator[Result]


@dataclass(frozen=True)
class Bench:
    data: Path
    # What is slow to make and is not timed stays here for the next run.
    kept: Path
    scratch: Path

    @cached_property
    def prepared(self) -> Prepared:
        if not (self.kept / "stages" / MANIFEST).exists():
            whybeam(
                "prepare", "--input", self.data / "ratebeer" / "core5.csv.gz", "--out", self.kept
            )
        return Prepared.open(str(self.kept))

    @cached_property
    def model(self) -> Path:
        folder, data = self.kept / "model", Path(self.prepared.stages.path).parent
        if not (folder / CARD).exists():
            whybeam("train", "--data", data, "--out", folder, *_TRAINING)
        return folder


def tenfold(name: str, small: Finished | Measured, large: Finished | Measured) -> Result:
    shown = (f"{run.seconds:.0f} s, {run.megabytes:,.0f} MB" for run in (large, small))
    return Result(f"10 times the {name}", *shown, large.seconds / small.seconds, "at most 11")
