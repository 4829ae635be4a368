"""`whybeam export`: a table as one CSV or JSON lines file."""

import csv
import json
import math
import posixpath
import re
from dataclasses import dataclass
from datetime import date
from typing import IO, Any

import pyarrow as pa

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.options import ExportOptions
from pipelines.store.table import Table

# What a spreadsheet would run, and the signed numbers that merely look like it.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class Exported:
    path: str
    rows: int


def export(options: ExportOptions) -> Exported:
    writers = {".csv": _write_csv, ".jsonl": _write_json_lines, ".ndjson": _write_json_lines}
    write = writers.get(posixpath.splitext(options.to)[1].lower())
    if write is None:
        raise UsageError(f"Cannot tell the format of {options.to}. End it in .csv or .jsonl.")
    table = Table.open(options.table)
    if files.absolute(options.to).startswith(table.path + "/"):
        raise UsageError(
            f"{options.to} is inside the table, and would spoil it. Choose another --to."
        )
    table.check()
    with files.open_file(options.to, "w") as file:
        write(table, file)
    return Exported(options.to, table.num_rows)


def _write_json_lines(table: Table, file: IO[str]) -> None:
    for row in table.rows():
        file.write(_json(row) + "\n")


def _write_csv(table: Table, file: IO[str]) -> None:
    schema = table.schema
    joined = {column.name for column in schema if column.type == pa.list_(pa.string())}
    writer = csv.writer(file)
    writer.writerow(map(_cell, schema.names))
    for row in table.rows():
        for name in joined:
            row[name] = "|".join(item or "" for item in row[name] or [])
        writer.writerow(map(_cell, row.values()))


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return _json(value)
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return _plain(value)


def _json(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def _plain(value: Any) -> Any:
    """Times in ISO 8601, and null for the NaN and infinity that JSON lacks."""
    match value:
        case dict():
            return {name: _plain(item) for name, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return None
        case date():
            return value.isoformat()
    return value
