"""Reads one input. Every row is yielded, filtered or rejected here."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pipelines.sources import builders, containers
from pipelines.sources.containers import Row
from pipelines.sources.datasets.wikipedia import article_text
from pipelines.sources.layout import Input
from pipelines.sources.records import Filtered, Malformed, Record
from pipelines.store.tally import Reject, Tally

_EXCERPT = 2000  # characters of a rejected record that are kept


def read_input(input: Input, tally: Tally) -> Iterator[Record]:
    columns_in = lru_cache(maxsize=256)(input.layout.columns_in)
    for row in containers.rows(input.span):
        if isinstance(cells := row.cells, Malformed):
            tally.reject(_reject(cells, row, {}, input))
            continue
        columns = columns_in(tuple(cells)).items()
        fields = {field: cells[header] for field, header in columns if header in cells}
        try:
            if input.span.format == "wiki-xml":
                fields["text"] = article_text(cells)
            yield _build(fields, row, input)
        except Filtered as filtered:
            tally.filter(filtered.reason)
        except Malformed as malformed:
            tally.reject(_reject(malformed, row, fields, input))


def _build(fields: dict[str, Any], row: Row, input: Input) -> Record:
    match input.layout.kind:
        case "reviews":
            return builders.review(fields, input.layout)
        case "documents":
            return builders.document(fields, input.layout)
        case "pairs":
            return builders.pair(fields, input.span.file.name, row.position)
        case "explanations":
            return builders.explanation(fields)


def _reject(malformed: Malformed, row: Row, fields: dict[str, Any], input: Input) -> Reject:
    raw = row.raw if isinstance(row.raw, str) else json.dumps(row.raw, default=str)
    return Reject(
        reason=malformed.reason,
        detail=malformed.detail,
        source=input.span.file.name,
        position=row.position,
        user_id=_excerpt(fields.get("user_id")),
        item_id=_excerpt(fields.get("item_id")),
        raw=_excerpt(raw),
    )


def _excerpt(value: Any) -> str | None:
    if value is None or value == "":
        return None
    return str(value)[:_EXCERPT].encode(errors="replace").decode()
