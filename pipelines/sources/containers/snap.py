"""SNAP's dumps: a `group/key: value` on each line, and a blank line between records."""

import re
from collections.abc import Iterator

from pipelines.sources.containers.span import Row, Span
from pipelines.sources.limits import MAX_RECORD, too_large
from pipelines.sources.records import Malformed

ENTRY = re.compile(r"\s*((?:beer|wine|product|review|user)/\w+)\s*:(.*)", re.I)


def rows(span: Span) -> Iterator[Row]:
    block: list[str] = []
    keys: set[str] = set()
    start = size = 0
    after_blank = False
    for number, line in span.lines():
        if not line.strip():
            after_blank = True
            continue
        entry = ENTRY.match(line)
        # A blank line inside a text starts no record, and a key that comes again always does.
        if entry and block and (entry[1] in keys or (after_blank and _has_text(keys))):
            yield _row(span.position(start), block, size)
            block, keys, size = [], set(), 0
        if not block:
            start = number
        if size <= MAX_RECORD:
            block.append(line)
            keys.update([entry[1]] if entry else [])
        size += len(line)
        after_blank = False
    if block:
        yield _row(span.position(start), block, size)


def _has_text(keys: set[str]) -> bool:
    return not keys or any(key.lower() == "review/text" for key in keys)


def _row(position: str, block: list[str], size: int) -> Row:
    raw = "".join(block)
    if size > MAX_RECORD:
        return Row(position, raw, too_large())
    if not ENTRY.match(raw):
        return Row(position, raw, Malformed("bad_block", "expected `group/key: value`"))
    values: dict[str, list[str]] = {}
    for line in block:
        if entry := ENTRY.match(line):
            value = values[entry[1]] = [entry[2].strip()]
        else:
            value.append(line.strip())
    return Row(position, raw, {key: "\n".join(value) for key, value in values.items()})
