"""`--nli`: whether an item's reviews entail its explanation. The scorer picks the premises."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

from pipelines.scoring.baselines import HUMAN, OURS
from pipelines.store.prepared import Prepared
from pipelines.store.table import Table
from ucepic_core.seeds import stable_hash

Judge = Callable[[Sequence[str], Sequence[str]], list[bool]]

SAMPLE_ROWS = 300
_PREMISE_SENTENCES = 3
_COLUMNS = ["user_id", "item_id", "system", "method", "explanation"]


def sample(scores: Table, system: str, seed: int) -> list[dict[str, Any]]:
    """The same pairs for every system."""
    rows = scores.rows(_COLUMNS, [("system", "=", system)])
    return heapq.nsmallest(
        SAMPLE_ROWS, rows, key=lambda r: stable_hash(seed, r["user_id"], r["item_id"])
    )


def judged(
    rows: Sequence[dict[str, Any]], data: Prepared, judge: Judge, *, other_item: bool
) -> Iterator[dict[str, Any]]:
    """With `other_item`, each row meets the next item's reviews: how often chance would do."""
    items = list(dict.fromkeys(row["item_id"] for row in rows))
    source = dict(zip(items, items[1:] + items[:1] if other_item else items, strict=True))
    evidence = data.evidence(set(items))
    premises = [
        premise(
            row["explanation"], [e.sentence.text for e in evidence.get(source[row["item_id"]], [])]
        )
        for row in rows
    ]
    verdicts = judge(premises, [row["explanation"] for row in rows])
    for row, text, entailed in zip(rows, premises, verdicts, strict=True):
        yield {**row, "other_item": other_item, "premise": text, "entailed": entailed}


def premise(text: str, sentences: Sequence[str]) -> str:
    """The sentences nearest to `text` by TF-IDF cosine, the nearest first."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(token_pattern=r"\w+|$").fit_transform([text, *sentences])
    nearness = (vectors @ vectors[0].T).toarray().ravel()[1:]
    order = sorted(range(len(sentences)), key=lambda n: -nearness[n])
    return " ".join(sentences[n] for n in order[:_PREMISE_SENTENCES])


def add_shares(metrics: dict[str, Any], entailment: Table) -> None:
    """Puts `entailed`, `entailed_by_other_item` and `judged` beside the other totals."""
    rows = list(entailment.rows())
    groups = [(metrics["systems"][s], [r for r in rows if r["system"] == s]) for s in (OURS, HUMAN)]
    groups += [(t, [r for r in rows if r["method"] == m]) for m, t in metrics["by_method"].items()]
    for totals, own in groups:
        for name, other in (("entailed", False), ("entailed_by_other_item", True)):
            if verdicts := [row["entailed"] for row in own if row["other_item"] == other]:
                totals |= {name: round(100 * fmean(verdicts), 3), "judged": len(verdicts)}
