"""Which container a file is, by its content. Its name only tells CSV from prose."""

import re
from collections.abc import Callable
from dataclasses import replace

from pipelines.errors import UsageError
from pipelines.sources.containers import delimited, json_array, snap, wiki_doc
from pipelines.sources.containers.span import Span
from pipelines.sources.encoding import FALLBACK, detect_encoding
from pipelines.sources.files import File
from pipelines.sources.options import Format, ReadOptions

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 30
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an Excel workbook. Save it as CSV",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive. Unpack it first",
    rb"\xfd7zXZ|7z\xbc\xaf|Rar!\x1a": "an xz, 7z or rar archive. Unpack it first",
    rb"PK\x03\x04|\x1f\x8b": "an archive inside an archive. Unpack it first",
    rb"%PDF-": "a PDF. Leave it out of the input",
    rb"(?i)\s*<(!doctype html|html)": "a web page, perhaps from a failed download. Fetch it again",
    rb"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`",
}
_TABLE_NAME = re.compile(r"\.(csv|tsv|tab)(\.\w+)?$", re.I)


def detect(file: File, options: ReadOptions, is_known: Callable[[str], bool]) -> Span | None:
    """The whole file as a span, or None if it is blank. `is_known` recognises a header."""
    with file.open() as stream:
        head = stream.read(_HEAD_BYTES)
    if options.format == "parquet" or (not options.format and head.startswith(b"PAR1")):
        return Span(file=file, format="parquet")
    for signature, advice in _UNSUPPORTED.items():
        if not options.format and re.match(signature, head):
            raise UsageError(f"{file.name} is {advice}.")

    encoding = options.encoding or detect_encoding(head, file.name)
    text = head.decode(encoding, FALLBACK).removeprefix("\ufeff")
    if not text.strip() and len(head) < _HEAD_BYTES:
        return None
    lines = re.split(r"\r\n?|\n", text, maxsplit=_HEAD_LINES)[:_HEAD_LINES]
    span = Span(file=file, format=options.format or _format_of(text, lines), encoding=encoding)
    if options.format not in ("csv", "tsv") and (options.format or span.format != "text"):
        return span

    header = delimited.find_header(lines, "\t" if options.format == "tsv" else ",;\t|", is_known)
    looks_like_header = header.known >= 2 and header.known > header.width / 5
    if not (options.format or looks_like_header or _TABLE_NAME.search(file.name)):
        return span
    return replace(
        span,
        format="tsv" if header.delimiter == "\t" else "csv",
        delimiter=header.delimiter,
        header_line=header.line,
    )


def _format_of(text: str, lines: list[str]) -> Format:
    filled = [line.strip() for line in lines if line.strip()] or [""]

    def most_match(pattern: str | re.Pattern[str]) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in filled) >= len(filled)

    if re.match(r"\s*(<\?xml|<!DOCTYPE|<mediawiki)", text):
        return "wiki-xml"
    if wiki_doc.OPENING.match(filled[0]):
        return "wiki-doc"
    if re.match(r"\s*\[\s*(\{|\]\s*$|$)", text) or filled[0] == "{":
        return "json"
    if json_array.ENVELOPE.match(text) and (len(filled) == 1 or not filled[0].endswith("}")):
        return "json"
    if most_match(r"\{\s*u?'"):
        return "literals"
    if most_match(r'\{\s*"') or re.match(r'\{\s*"', filled[0]):
        return "jsonl"
    if most_match(snap.ENTRY) or snap.ENTRY.match(filled[0]):
        return "snap"
    return "text"
