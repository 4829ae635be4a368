"""Printing what the GEF jobs return."""

import textwrap
from itertools import islice
from typing import TYPE_CHECKING, Any

from pipelines.cli.show import counted, printable

if TYPE_CHECKING:
    from pipelines.jobs.gef.explain import Rated

_SAMPLE_ROWS = 3


def rated(result: "Rated") -> None:
    metrics = result.metrics
    form = "sub_scores" if "sub_scores" in metrics else "comments"
    for row in islice(result.predictions.rows(), _SAMPLE_ROWS):
        print(printable(textwrap.shorten(row["text"], 200, placeholder="...")))
        print(printable(f"    {row['predicted_rating']:g}, because  {_listed(row[form])}"))
    print(f"\n{counted(result.predictions, 'prediction')}")
    print(_listed({k: v for k, v in metrics.items() if isinstance(v, float)}))
    for name, own in metrics[form].items():
        if own["rows"]:
            print(printable(f"    {name}  {_listed(own)}"))
    print(f"Report: {result.report}")


def _listed(values: dict[str, Any]) -> str:
    shown = {k: f"{v:.3g}" if isinstance(v, float) else v for k, v in values.items()}
    return "  ".join(f"{name}: {value}" for name, value in shown.items() if value is not None)
