"""From the `scores` table to each system's totals, and the intervals between systems."""

from collections.abc import Mapping, Set
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.scoring.baselines import BASELINES, OURS, SYSTEMS
from pipelines.scoring.bleu import BLEU_STATISTICS, corpus_bleu
from pipelines.scoring.bootstrap import bleu_intervals, mean_interval
from pipelines.scoring.variety import Variety
from pipelines.store.table import Table

_COMPARED = ("meteor", "rouge_l", "bertscore")
MEAN_METRICS = (
    *_COMPARED,
    "phrase_coverage",
    "aspect_coverage",
    "fmr",
    "constraint_satisfaction",
    "copied",
    "words",
    "new_words",
)
_COLUMNS = ["user_id", "item_id", "method", "explanation", "features", "wordnet"]


def totals(scores: Table, features: Set[str], seed: int) -> dict[str, Any]:
    rows = {
        system: scores.read(
            [*_COLUMNS, *MEAN_METRICS, *BLEU_STATISTICS], [("system", "=", system)]
        ).sort_by([("item_id", "ascending"), ("user_id", "ascending")])
        for system in SYSTEMS
    }
    ours = rows[OURS]
    methods = sorted(ours["method"].drop_null().unique().to_pylist())
    return {
        "pairs": ours.num_rows,
        "systems": {system: _summary(own, features) for system, own in rows.items()},
        "by_method": {
            method: _summary(ours.filter(pc.field("method") == method), features)
            for method in methods
        },
        "intervals": {name: _intervals(ours, rows[name], seed) for name in BASELINES},
        "wordnet": bool(pc.min(ours["wordnet"]).as_py()),
    }


def _summary(rows: pa.Table, features: Set[str]) -> dict[str, Any]:
    variety = Variety()
    for text, found in zip(
        rows["explanation"].to_pylist(), rows["features"].to_pylist(), strict=True
    ):
        variety.add(text, found)
    sums = {name: pc.sum(rows[name]).as_py() for name in BLEU_STATISTICS}
    scores = {
        **({} if None in sums.values() else corpus_bleu(sums)),
        **{name: pc.mean(rows[name]).as_py() for name in MEAN_METRICS},
        **variety.totals(features),
    }
    return {"rows": rows.num_rows, **_rounded(scores)}


def _intervals(ours: pa.Table, theirs: pa.Table, seed: int) -> dict[str, Any]:
    def columns(rows: pa.Table) -> dict[str, Any]:
        return {name: rows[name].to_numpy() for name in (*BLEU_STATISTICS, *_COMPARED)}

    a, b = columns(ours), columns(theirs)
    found = bleu_intervals(a, b, seed=seed) | {
        name: interval
        for name in _COMPARED
        if (interval := mean_interval(a[name], b[name], seed=seed))
    }
    return {name: _rounded(interval._asdict()) for name, interval in found.items()}


def _rounded(scores: Mapping[str, float | None]) -> dict[str, float | None]:
    return {name: None if value is None else round(value, 3) for name, value in scores.items()}
