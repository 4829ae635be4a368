"""Ids, strings, ratings and lists."""

import re
import unicodedata
from decimal import Decimal
from typing import Any
from uuid import UUID

import ftfy.fixes

from pipelines.sources.containers.objects import parse_literal
from pipelines.sources.records import Malformed

# Only numbers and dates can be missing in these ways: "NA" is a fine id.
_MISSING = {"", "n/a", "na", "n.a.", "#n/a", "nan", "nat", "none", "null", "\\n", "-", "\u2014"}
_NUMBER = r"\d{1,9}(?:[.,]\d*)?(?:e[-+]?\d\d?)?|[.,]\d+"
_RATING = re.compile(
    rf"([-+]?(?:{_NUMBER}))\s*(?:stars?|points?|★)?\s*"
    rf"(?:(?:/|out of|of)\s*({_NUMBER})\s*(?:stars?|points?)?|(%))?",
    re.I,
)


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _MISSING
    return value is None or value != value


def as_text(value: Any, field: str) -> str:
    """The value as typed, or "" for none."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    if isinstance(value, str):  # JSON can hold half an emoji, and Parquet cannot
        return value if value.isascii() else ftfy.fixes.fix_surrogates(value)
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():  # pandas, for whole numbers with gaps
        return str(int(value))
    if isinstance(value, int | float | Decimal | UUID) and not isinstance(value, bool):
        return str(value)
    raise Malformed("wrong_type", f"{field} is a {type(value).__name__}, not text")


def as_trimmed(value: Any, field: str) -> str | None:
    return as_text(value, field).strip() or None


def as_rating(value: Any, field: str) -> tuple[float | None, float | None]:
    """The number, and the top of its scale where the cell gives one, as `13/20` does."""
    if is_missing(value):
        return None, None
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if match := _RATING.fullmatch(text):
        top = 100.0 if match[3] else _number(match[2]) if match[2] else None
        if top != 0:
            return _number(match[1]), top
    elif re.fullmatch("[★⭐]+☆*", text):
        return float(len(text.rstrip("☆"))), float(len(text)) if "☆" in text else None
    raise Malformed("bad_rating", f"{field} is not a number: {text[:40]!r}")


def as_aspect(value: Any) -> int | None:
    if is_missing(value):
        return None
    if match := re.fullmatch(r"(\d{1,9})(?:[.,]0*)?", str(value).strip()):
        return int(match[1])
    raise Malformed("bad_aspect", f"aspect_id is not a whole number from 0: {str(value)[:40]!r}")


def as_phrases(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        text = as_text(value, "keyphrases").strip()
        value = _written_list(text) if re.match(r"\[\s*['\"\]]", text) else text.split("|")
    return tuple(phrase for cell in value if (phrase := as_trimmed(cell, "a keyphrase")))


def _written_list(text: str) -> list[Any]:
    """A list that was put in a CSV cell as ["a", "b"], as pandas does."""
    cells = parse_literal(f"{{'list': {text}}}")
    if isinstance(cells, Malformed) or not isinstance(cells["list"], list):
        raise Malformed("bad_keyphrases", "expected a list, or phrases separated by |")
    return cells["list"]


def _number(text: str) -> float:
    return float(text.replace(",", "."))
