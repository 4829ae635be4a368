"""Which encoding a file has, and how stray bytes are read."""

import codecs
import re

from pipelines.errors import UsageError

# Bytes that are not UTF-8 are read as Windows-1252 wherever they turn up, since the first
# accent may come a million rows in, and joined exports mix the two.
FALLBACK = "whybeam.windows-1252"

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def detect_encoding(head: bytes, name: str) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if head[1::2].count(0) > len(head) / 4 > head[::2].count(0):
        return "utf-16-le"
    if head[::2].count(0) > len(head) / 4 > head[1::2].count(0):
        return "utf-16-be"
    text = head.decode("utf-8", "surrogateescape")
    if len(re.findall("[\x00-\x08\x0e-\x1a]", text)) > max(len(text) / 20, 2):
        raise UsageError(f"{name} is binary, not text. Export it as CSV, JSON lines or Parquet.")
    # Western text has an accent here and there; Cyrillic or Japanese has whole words of them.
    if len(re.findall("[\udc80-\udcff]{4,}", text)) > len(text) // 2000 + 1:
        raise UsageError(
            f"{name} is not UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding."
        )
    return "utf-8"


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding != "utf-8":
        return "\N{REPLACEMENT CHARACTER}", error.end
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(FALLBACK, _read_stray_bytes)
