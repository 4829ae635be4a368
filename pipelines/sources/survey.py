"""Looks at the start of every file and decides how to read it, or says why it cannot."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from pipelines.errors import UsageError
from pipelines.sources import columns, containers
from pipelines.sources.containers import Span
from pipelines.sources.conventions import Evidence, gather, with_conventions
from pipelines.sources.datasets import TABLE, Dataset
from pipelines.sources.files import File
from pipelines.sources.layout import Input, Layout
from pipelines.sources.listing import list_files, unpack
from pipelines.sources.options import ReadOptions
from pipelines.sources.records import Kind, Malformed

THREADS = 8  # a bucket of small files is all latency
_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 1 << 20
_PROSE_FORMATS = ("wiki-xml", "wiki-doc", "text")
_REQUIRED: dict[Kind, tuple[str, ...]] = {
    "reviews": ("text", "item_id"),
    "documents": ("text",),
    "pairs": ("item_id",),
    "explanations": ("explanation", "item_id", "user_id"),
}


@dataclass(frozen=True)
class _Sample:
    input: Input
    headers: list[str]
    evidence: Evidence
    first_fault: str | None


def survey(paths: Sequence[str], options: ReadOptions, kind: Kind | None) -> list[Input]:
    """One input for each file that holds records, in the order given."""
    columns.check_fields(options.column)
    with ThreadPoolExecutor(THREADS) as pool:
        files = [file for unpacked in pool.map(unpack, list_files(paths)) for file in unpacked]
        samples = list(filter(None, pool.map(partial(_sample, options=options, kind=kind), files)))
    if not samples:
        raise UsageError(f"There are no records in {', '.join(map(str, paths))}.")
    if not any(sample.headers for sample in samples):
        span = samples[0].input.span
        raise UsageError(
            f"No record at the start of {span.file.name} reads as {span.format} "
            f"({samples[0].first_fault}). If it has another format, name it with --format."
        )
    _check_chosen_columns(samples, options)
    return with_conventions([(sample.input, sample.evidence) for sample in samples], options)


def _sample(file: File, options: ReadOptions, kind: Kind | None) -> _Sample | None:
    span = containers.detect(file, options, partial(columns.is_known, chosen=options.column))
    if span is None:
        return None
    if span.format in _PROSE_FORMATS and kind not in (None, "documents"):
        raise UsageError(
            f"{file.name} reads as {span.format}, not as a table of {kind}. "
            "If it is a table, give it a header row, and name its format with --format."
        )
    rows, first_fault = _first_rows(span)
    if not rows and not first_fault:
        return None
    headers = list(dict.fromkeys(header for row in rows for header in row))
    layout = _layout(file, headers, rows, options, kind)
    return _Sample(Input(span, layout), headers, gather(rows, layout), first_fault)


def _first_rows(span: Span) -> tuple[list[Mapping[str, Any]], str | None]:
    rows, first_fault, size = [], None, 0
    for number, row in enumerate(containers.rows(span), 1):
        if isinstance(row.cells, Malformed):
            first_fault = first_fault or f"{row.position}: {row.cells.detail}"
        else:
            rows.append(row.cells)
            size += len(row.raw)
        if number == _SAMPLE_ROWS or size > _SAMPLE_CHARACTERS:
            break
    return rows, first_fault


def _layout(
    file: File,
    headers: list[str],
    rows: list[Mapping[str, Any]],
    options: ReadOptions,
    kind: Kind | None,
) -> Layout:
    dataset = columns.dataset_of(headers)
    kind = kind or _kind_of(headers, dataset, options)
    found = columns.settle(columns.candidates(headers, kind, dataset, options.column), file.name)
    default_item = None if "item_id" in found else options.default_item or dataset.default_item
    excused = {
        "item_id": kind == "reviews" and default_item,
        "text": sum(field.startswith("comments.") for field in found) > 1,  # they stand in
    }
    for field in _REQUIRED[kind]:
        if headers and field not in found and not excused.get(field):
            raise _no_column(file, field, headers, kind, options)
    filled = {header for row in rows for header, cell in row.items() if cell not in (None, "")}
    if kind == "reviews" and found.get("user_id") not in filled:
        found.pop("user_id", None)  # an empty column: the data has no users
    unread = tuple(header for header in headers if header in filled - {*found.values()})
    return Layout(
        kind=kind,
        dataset_name=dataset.name,
        columns=found,
        unread=unread,
        default_item=default_item,
    )


def _kind_of(headers: list[str], dataset: Dataset, options: ReadOptions) -> Kind:
    def fields(kind: Kind) -> set[str]:
        return set(columns.candidates(headers, kind, dataset, options.column))

    if "explanation" in fields("explanations"):
        return "explanations"
    if dataset is not TABLE or options.default_item or fields("reviews") & {"rating", "review_id"}:
        return "reviews"
    if "text" in fields("documents"):
        return "reviews" if "item_id" in fields("reviews") else "documents"
    if fields("pairs") & {"keyphrases", "aspect_id"}:
        return "pairs"
    # A column that a pairs file has no use for is more likely a text under an unknown name.
    return "pairs" if len(fields("pairs")) == len(list(filter(None, headers))) else "reviews"


def _no_column(
    file: File, field: str, headers: list[str], kind: Kind, options: ReadOptions
) -> UsageError:
    wanted = f"column {options.column[field]!r}" if field in options.column else "column"
    mend = f"Name one with --column {field}=HEADER"
    if kind == "pairs":  # Where a job reads reviews too, --column is theirs.
        mend = f"Give one the header {field}"
    elif (field, kind) == ("item_id", "reviews"):
        mend += ", or give all its reviews one item with --default-item ID"
    return UsageError(
        f"{file.name} has no {wanted} for {field}. Its columns are {_listed(headers)}. {mend}."
    )


def _check_chosen_columns(samples: list[_Sample], options: ReadOptions) -> None:
    """A --column that fits no file is a typo, which detection must not paper over."""
    for field, header in options.column.items():
        concerned = [s for s in samples if columns.is_field_of(s.input.layout.kind, field)]
        if not concerned or any(columns.find(header, sample.headers) for sample in concerned):
            continue
        first = concerned[0]
        # A job that reads reviews and pairs has one set of options, meant for the reviews.
        if first.input.layout.kind != "pairs" or field not in first.input.layout.columns:
            raise UsageError(
                f"--column {field}={header}: {first.input.span.file.name} has no such column. "
                f"Its columns are {_listed(first.headers)}."
            )


def _listed(headers: list[str]) -> str:
    return ", ".join(repr(header[:40]) for header in headers[:40])
