"""Seeded property tests of the parsers: what is written is read back, and noise never crashes."""

import csv
import json
from contextlib import suppress
from datetime import UTC, datetime
from unittest.mock import patch
from xml.sax.saxutils import escape

import fsspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.errors import UsageError
from pipelines.sources import containers
from pipelines.sources.containers import Span, json_array
from pipelines.sources.files import File
from pipelines.sources.records import Malformed
from pipelines.sources.values.cleaning import clean
from pipelines.sources.values.dates import as_time
from tests.sources.reading import ROWS, as_csv, as_jsonl, read, seeded

URL = "memory://properties/file"
tricky = st.text("ab ,;|\t\n\"'\\[]{}:<>&é😀", max_size=12)
words = st.text("ab \"'<>&:é", max_size=12).map(lambda text: f"w{text}w")
objects = st.lists(
    st.dictionaries(tricky, st.integers() | tricky | st.lists(tricky, max_size=2), max_size=3),
    max_size=6,
)


def saved(content):
    data = content.encode() if isinstance(content, str) else content
    fsspec.filesystem("memory").pipe(URL, data)
    return File(url=URL, size=len(data))


def cells_of(content, format, size=10**6, **span):
    spans = containers.cut(Span(file=saved(content), format=format, **span), size)
    return [row.cells for span in spans for row in containers.rows(span)]


@seeded
@given(objects, st.integers(5, 60))
def test_lines_survive_any_cut(rows, size):
    assert cells_of(as_jsonl(rows), "jsonl", size) == rows
    assert cells_of("\n".join(map(repr, rows)), "literals", size) == rows


@seeded
@given(objects, st.sampled_from([None, 1]), st.integers(1, 20))
def test_an_array_survives_any_chunking(rows, indent, chunk):
    with patch.object(json_array, "_CHUNK", chunk):
        assert cells_of(json.dumps(rows, indent=indent), "json") == rows


@seeded
@given(
    st.lists(st.fixed_dictionaries({"id": words, "text": tricky}), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_csv_round_trip(rows, delimiter, ending):
    table = as_csv(rows, delimiter=delimiter, lineterminator=ending, quoting=csv.QUOTE_ALL)
    assert cells_of(table, "csv", delimiter=delimiter) == rows


@seeded
@given(st.lists(st.tuples(words, st.lists(words, min_size=1).map("\n".join)), max_size=5))
def test_block_formats_round_trip(pairs):
    snap = "".join(f"beer/name: {name}\nreview/text: {text}\n\n" for name, text in pairs)
    docs = "".join(f'<doc id="1" title="{name}">\n{text}\n</doc>\n' for name, text in pairs)
    pages = "".join(
        f"<page><title>{escape(name)}</title><revision><text>{escape(text)}</text></revision></page>"
        for name, text in pairs
    )
    assert [tuple(cells.values()) for cells in cells_of(snap, "snap")] == pairs
    assert [(c["title"], c["text"][:-1]) for c in cells_of(docs, "wiki-doc")] == pairs
    assert [(c["title"], c["text"]) for c in cells_of(f"<m>{pages}</m>", "wiki-xml")] == pairs


@seeded
@given(st.lists(st.text("ab .", max_size=80), max_size=9))
def test_plain_text_loses_no_word(lines):
    texts = [cells["text"] for cells in cells_of("\n".join(lines), "text", 50)]
    assert " ".join(texts).split() == " ".join(lines).split()


@pytest.mark.parametrize(
    "content",
    [
        as_csv(ROWS),
        as_jsonl(ROWS),
        json.dumps(ROWS),
        "\n".join(map(repr, ROWS)),
        "beer/beerId: 1\nreview/overall: 3/5\nreview/text: Ok.\n\n" * 2,
        '<doc id="1" title="A">\nText.\n</doc>\n' * 2,
        "<mediawiki><page><revision><text>[[a|b]] {{c}}</text></revision></page></mediawiki>",
    ],
    ids=["csv", "jsonl", "json", "literals", "snap", "wiki-doc", "wiki-xml"],
)
@seeded
@given(st.floats(0, 1), st.integers(0, 9), tricky.map(str.encode) | st.binary(max_size=4))
def test_damage_gives_records_or_a_message(content, where, removed, added):
    data = content.encode()
    at = int(where * len(data))
    saved(data[:at] + added + data[at + removed :])
    with suppress(UsageError):
        result = read(URL, kind=None)
        assert len(result.records) + len(result.rejects) + result.tally.filtered.total() > 0


@seeded
@given(st.text() | tricky)
def test_clean_text_has_single_separators(text):
    for line in clean(text).splitlines():
        assert line.split(" ") == line.split()


@seeded
@given(
    st.datetimes(datetime(1995, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        [
            ("%Y-%m-%d %X", None),
            ("%d/%m/%Y %X", "day-first"),
            ("%m/%d/%y %I:%M:%S %p", "month-first"),
            ("%d %b %Y %X", None),
        ]
    ),
)
def test_dates_round_trip(time, spelling):
    pattern, order = spelling
    assert as_time(time.strftime(pattern), order) == time.replace(microsecond=0, tzinfo=UTC)


@seeded
@given(st.text("0123456789/-.: ,+TZMar", max_size=24))
def test_any_date_is_utc_or_rejected(text):
    with suppress(Malformed):
        time = as_time(text, "day-first")
        assert time is None or time.tzinfo is UTC
