"""One JSON array, or indented objects one after another, read an element at a time."""

import re
from collections.abc import Iterator
from itertools import count
from typing import IO

from pipelines.errors import UsageError
from pipelines.sources.containers.objects import parse_json
from pipelines.sources.containers.span import Row, Span
from pipelines.sources.limits import MAX_RECORD

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# An API's envelope: {"count": 2, "reviews": [...]}
ENVELOPE = re.compile(
    rf'\s*\{{(?:{_STRING}|[^"\[])*?'
    r'"(?i:data|reviews|records|results|items|rows|pairs|explanations)"\s*:\s*\[(?=\s*\{)'
)
_OPENING = re.compile(r"\s*\[")
_SEPARATORS = re.compile(r"[\s,]*")
_SCALAR = re.compile(rf'{_STRING}(?=.)|[^\s,\]"]++(?=.)', re.S)
_NEXT_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|{_STRING})*+([\[\]{{}}])', re.S)
_CHUNK = 1 << 16


def rows(span: Span) -> Iterator[Row]:
    with span.open_text() as text:
        scanner = _Scanner(text, span)
        enveloped = scanner.skip(ENVELOPE)
        in_array = enveloped or scanner.skip(_OPENING)
        for number in count(1):
            if scanner.peek() in ("", "]"):
                break
            element = scanner.take(number)
            yield Row(span.position(number, "record"), element, parse_json(element))
        if in_array and not scanner.skip(re.compile(r"\]")):
            raise span.file.damaged("its JSON array is not closed")
        if scanner.peek() and not enveloped:
            raise span.file.damaged("there is more after the end of its JSON")
        while text.read(_CHUNK):  # an archive's checksum is at its end
            pass


class _Scanner:
    """Finds where elements end without parsing them, so that a bad one spoils only itself."""

    def __init__(self, text: IO[str], span: Span) -> None:
        self._text = text
        self._span = span
        self._buffer = text.read(_CHUNK).removeprefix("\ufeff")
        self._at = 0

    def skip(self, pattern: re.Pattern[str]) -> bool:
        if match := pattern.match(self._buffer, self._at):
            self._at = match.end()
        return bool(match)

    def peek(self) -> str:
        """The next character after separators; none at the end of the file."""
        while self.skip(_SEPARATORS) and self._at == len(self._buffer) and self._read_more():
            pass
        return self._buffer[self._at : self._at + 1]

    def take(self, number: int) -> str:
        while (end := self._end_of_element()) is None:
            if len(self._buffer) - self._at > MAX_RECORD:
                raise UsageError(
                    f"Record {number} of {self._span.file.name} does not end within "
                    f"{MAX_RECORD:,} characters. Mend it, or export the data as JSON lines."
                )
            if not self._read_more():
                raise self._span.file.damaged(f"record {number} is not closed")
        element, self._at = self._buffer[self._at : end], end
        return element

    def _end_of_element(self) -> int | None:
        if self._buffer[self._at] not in "[{":
            scalar = _SCALAR.match(self._buffer, self._at)
            return scalar.end() if scalar else None
        depth, end = 0, self._at
        while bracket := _NEXT_BRACKET.match(self._buffer, end):
            depth += 1 if bracket[1] in "[{" else -1
            end = bracket.end()
            if depth == 0:
                return end
        return None

    def _read_more(self) -> bool:
        rest = self._buffer[self._at :]
        more = self._text.read(max(_CHUNK, len(rest)))  # doubling keeps the rescans linear
        self._buffer, self._at = rest + more, 0
        return bool(more)
