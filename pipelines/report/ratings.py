"""The report of GEF's predictions."""

import heapq
from typing import Any

from pipelines.report import counts, curves
from pipelines.report.render import render
from pipelines.store.gef_models import StoredGef
from pipelines.store.table import Table
from ucepic_core.seeds import stable_hash

_SAMPLE_ROWS = 40


def write_ratings_report(
    path: str, *, predictions: Table, model: StoredGef, metrics: dict[str, Any]
) -> None:
    rows = predictions.rows()
    render(
        path,
        "ratings.html",
        model=model,
        form=model.config["form"],
        metrics=metrics,
        steps=[counts.step("Predictions", predictions.manifest.counts)],
        charts=curves.charts(model.training["curves"]),
        sample=heapq.nsmallest(_SAMPLE_ROWS, rows, key=lambda row: stable_hash(row["review_id"])),
    )
