"""Containers turn bytes into rows of named cells, and know nothing of reviews."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from pipelines.sources.containers import (
    delimited,
    json_array,
    json_lines,
    parquet,
    plain_text,
    snap,
    wiki_doc,
    wiki_xml,
)
from pipelines.sources.containers.detection import detect
from pipelines.sources.containers.span import Row, Span
from pipelines.sources.options import Format

__all__ = ["Row", "Span", "content_size", "cut", "detect", "rows"]

_ROWS: dict[Format, Callable[[Span], Iterator[Row]]] = {
    "jsonl": json_lines.rows,
    "literals": json_lines.rows,
    "json": json_array.rows,
    "csv": delimited.rows,
    "tsv": delimited.rows,
    "parquet": parquet.rows,
    "snap": snap.rows,
    "wiki-xml": wiki_xml.rows,
    "wiki-doc": wiki_doc.rows,
    "text": plain_text.rows,
}
_CUTS: dict[Format, Callable[[Span, int], list[int]]] = {
    "jsonl": json_lines.cuts,
    "literals": json_lines.cuts,
    "parquet": parquet.cuts,
    "wiki-xml": wiki_xml.cuts,
    "text": plain_text.cuts,
}


def rows(span: Span) -> Iterator[Row]:
    return _ROWS[span.format](span)


def content_size(span: Span) -> int:
    """About how many bytes the span's whole file holds once decompressed."""
    if span.format == "parquet":
        return sum(parquet.group_sizes(span.file))
    return span.file.content_size()


def cut(span: Span, size: int) -> list[Span]:
    """A whole file as spans of about `size` bytes of content, where its format allows."""
    if span.format not in _CUTS or span.file.member:
        return [span]
    starts = _CUTS[span.format](span, size)
    ends = [*starts[1:], None]
    return [replace(span, start=start, end=end) for start, end in zip(starts, ends, strict=True)]
