"""Bounds on one record, far above real data, so that no input takes unbounded memory."""

from pipelines.sources.records import Malformed

MAX_RECORD = 8_000_000  # characters; MediaWiki allows a page 2 MiB
MAX_LITERAL = 250_000  # Python's parser takes hundreds of bytes a character
MAX_REVIEW = 100_000
MAX_DEPTH = 100


def too_large(limit: int = MAX_RECORD) -> Malformed:
    return Malformed("too_large", f"longer than {limit:,} characters")


def too_deep() -> Malformed:
    return Malformed("too_deep", f"nested more than {MAX_DEPTH} deep")
