"""CSV and TSV, as spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from pipelines.sources.containers.span import Row, Span
from pipelines.sources.limits import MAX_RECORD, too_large
from pipelines.sources.records import Malformed

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))

_NO_CONTENT = re.compile(r"\s*|[-=_]{3,}")  # blank rows and rulers
# People who type a pairs file leave these off the end of a row.
_OMITTABLE = {"", "keyphrases", "aspect_id"}


class Header(NamedTuple):
    known: int  # how many of its cells name a field
    width: int
    line: int
    delimiter: str


def find_header(lines: list[str], delimiters: str, is_known: Callable[[str], bool]) -> Header:
    """The line and delimiter that name the most fields, which passes over titles and notes."""
    candidates = []
    for number, line in enumerate(lines, 1):
        for delimiter in delimiters:
            cells = [cell for cell in _split(line, delimiter) if cell.strip()]
            known = sum(map(is_known, set(cells)))
            candidates.append(Header(known, len(cells), number, delimiter))
    if any(header.known for header in candidates):
        return max(candidates, key=lambda header: (header.known, -header.line, header.width))
    return max(candidates, key=lambda header: (header.width > 1, -header.line, header.width))


def rows(span: Span) -> Iterator[Row]:
    lines = islice(span.lines(), span.header_line - 1, None)
    header = _split(next(lines)[1], span.delimiter)
    names = _distinct(header)
    for number, raw, cells in _records(lines, span.delimiter, len(names)):
        if isinstance(cells, Malformed):
            yield Row(span.position(number), raw, cells)
        elif cells != header and not all(map(_NO_CONTENT.fullmatch, cells)):
            yield Row(span.position(number), raw, _named(cells, names))


def _records(
    lines: Iterator[tuple[int, str]], delimiter: str, width: int
) -> Iterator[tuple[int, str, list[str] | Malformed]]:
    """After a quote that is never closed, reading resumes on the next line, so none is lost."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := (again.popleft() if again else next(lines, None)):
            size = len(line[1]) + (size if taken else 0)
            taken.append(line)
            if size > MAX_RECORD:
                raise csv.Error
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, skipinitialspace=True, strict=True
            ):
                yield taken[0][0], "".join(line for _, line in taken).rstrip("\n"), cells
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            yield number, line.rstrip("\n"), _unquoted(line, delimiter, width)


def _unquoted(line: str, delimiter: str, width: int) -> list[str] | Malformed:
    """A line whose quotes are part of its text, as in most TSV."""
    if len(line) > MAX_RECORD:
        return too_large()
    cells = line.rstrip("\n").split(delimiter)
    if len(cells) == width and (delimiter == "\t" or all(c.count('"') % 2 == 0 for c in cells)):
        return cells
    return Malformed("bad_quoting", "a quote is not closed, or not doubled inside a quoted cell")


def _named(cells: list[str], names: list[str]) -> dict[str, str] | Malformed:
    surplus, missing = cells[len(names) :], names[len(cells) :]
    if any(map(str.strip, surplus)) or not _OMITTABLE.issuperset(missing):
        return Malformed("wrong_width", f"{len(cells)} cells under {len(names)} headers")
    return dict(zip(names, cells + [""] * len(missing), strict=False))


def _distinct(header: list[str]) -> list[str]:
    """A second `text` becomes `text (2)`, so that --column can name it."""
    names = [name.strip() for name in header]
    return [
        f"{name} ({names[:i].count(name) + 1})" if name and name in names[:i] else name
        for i, name in enumerate(names)
    ]


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:MAX_RECORD]], delimiter=delimiter, skipinitialspace=True), [])
