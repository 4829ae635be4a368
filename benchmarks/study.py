"""What the quality benchmarks share: explain and score under some settings, and print a table."""

import argparse
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.inputs import json_lines
from benchmarks.printing import print_cells, print_heading
from pipelines import api

_COLUMNS = ("bleu_2", "meteor", "rouge_l", "usr", "copied", "words", "entailed")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", required=True, help="a folder that `prepare` wrote")
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--split", default="test", choices=["test", "dev"])
    parser.add_argument("--pairs", type=int, default=300, help="the size of the seeded sample")
    parser.add_argument("--precision", default="auto", choices=["auto", "fp32", "bf16"])
    parser.add_argument("--recipe", help="decode by this preset, not by the model's own settings")
    parser.add_argument("--workers", type=int)
    return parser


@dataclass(frozen=True)
class Study:
    args: argparse.Namespace
    model: str

    @property
    def runner(self) -> api.Runner:
        return api.Runner(workers=self.args.workers)

    def explain(self, name: str, **changes: Any) -> api.Table:
        options = api.ExplainOptions(
            data=self.args.data,
            model=self.model,
            out=str(self.args.out / name),
            split=self.args.split,
            limit_pairs=self.args.pairs,
            precision=self.args.precision,
            recipe=self.args.recipe,
            runner=self.runner,
            **changes,
        )
        return api.explain(options)

    def score(self, name: str, explanations: str, *, nli: bool = False) -> dict[str, Any]:
        options = api.ScoreOptions(
            data=self.args.data,
            explanations=explanations,
            out=str(self.args.out / name),
            bertscore_model="none",
            nli=nli,
            runner=self.runner,
        )
        return api.score(options)

    def write(self, name: str, rows: Iterable[Mapping[str, Any]]) -> str:
        return json_lines(self.args.out / f"{name}.jsonl", rows)


def print_header(first: str) -> None:
    print_heading(first, "pairs", "model %", *_COLUMNS)


def print_row(name: str, metrics: Mapping[str, Any], system: str = "whybeam") -> None:
    totals = metrics["systems"][system]
    own = metrics["by_method"].get("model", {"rows": 0})["rows"]
    share = 100 * own / metrics["pairs"] if system == "whybeam" else None
    print_cells(name, metrics["pairs"], share, *map(totals.get, _COLUMNS))
