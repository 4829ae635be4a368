"""WikiExtractor's `<doc>` form. It looks like XML, but its text is not escaped."""

import re
from collections.abc import Iterator

from pipelines.sources.containers.span import Row, Span
from pipelines.sources.limits import MAX_RECORD, too_large
from pipelines.sources.records import Malformed

OPENING = re.compile(r'\s*<doc id="([^"]*)"(?: \w+="[^"]*")*? title="(.*)">\s*$')


def rows(span: Span) -> Iterator[Row]:
    lines: list[str] = []
    start = size = 0
    for number, line in span.lines():
        if lines and OPENING.match(line):
            yield Row(span.position(start), "".join(lines), _not_a_doc())
            lines, size = [], 0
        if not lines:
            if not line.strip():
                continue
            start = number
        if line.strip() == "</doc>":
            yield _row(span.position(start), lines or [line], size)
            lines, size = [], 0
        elif size <= MAX_RECORD:
            lines.append(line)
            size += len(line)
    if lines:
        raise span.file.damaged(f"the <doc> at {span.position(start)} is not closed")


def _row(position: str, lines: list[str], size: int) -> Row:
    text = "".join(lines[1:])
    if size > MAX_RECORD:
        return Row(position, text, too_large())
    if opening := OPENING.match(lines[0]):
        return Row(position, text, {"id": opening[1], "title": opening[2], "text": text})
    return Row(position, "".join(lines), _not_a_doc())


def _not_a_doc() -> Malformed:
    return Malformed("bad_block", "text that is not between <doc> and </doc>")
