"""From the fields of a row to a record. Each builder may raise Malformed or Filtered."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pipelines.sources.datasets.beer import UPDATE_STAMP
from pipelines.sources.layout import Layout
from pipelines.sources.limits import MAX_REVIEW, too_large
from pipelines.sources.records import Document, Explanation, Filtered, Malformed, Pair, Review
from pipelines.sources.values.cells import as_aspect, as_phrases, as_rating, as_text, as_trimmed
from pipelines.sources.values.cleaning import clean
from pipelines.sources.values.dates import as_time

Fields = Mapping[str, Any]


def review(fields: Fields, layout: Layout) -> Review:
    if len(as_text(fields.get("text"), "text")) > MAX_REVIEW:
        raise too_large(MAX_REVIEW)
    item = _id(fields, "item_id") or layout.default_item or _required(fields, "item_id")
    user = (_required if "user_id" in layout.columns else _id)(fields, "user_id")
    comments = {
        tone: _prose(fields, f"comments.{tone}", layout) or None
        for tone in _members("comments.", fields, layout)
    }
    if comments and "text" not in layout.columns:
        text = "\n".join(filter(None, comments.values()))
        if not text:
            raise Filtered("empty_text")
    else:
        text = _body(fields, layout)
    time = as_time(fields.get("time"), layout.date_order)
    scale = as_rating(fields.get("rating_max"), "rating_max")[0] or layout.rating_max
    rating, rating_max = _score(fields, "rating", scale, layout)
    return Review(
        review_id=_id(fields, "review_id") or _hash(user, item, time, text),
        user_id=user,
        item_id=item,
        text=text,
        rating=rating,
        rating_max=rating_max,
        time=time,
        title=_prose(fields, "title", layout) or None,
        sub_scores={
            name: _score(fields, f"sub_scores.{name}", layout.dataset.sub_score_max, layout)[0]
            for name in _members("sub_scores.", fields, layout)
        },
        comments=comments,
    )


def document(fields: Fields, layout: Layout) -> Document:
    title = _prose(fields, "title", layout) or None
    text = _body(fields, layout)
    first_line, _, rest = text.partition("\n")
    if first_line == title and "document_id" in fields:  # as WikiExtractor writes it
        text = rest
    if not text:
        raise Filtered("empty_text")
    return Document(document_id=_id(fields, "document_id") or _hash(text), title=title, text=text)


def pair(fields: Fields, source: str, position: str) -> Pair:
    return Pair(
        user_id=_id(fields, "user_id"),
        item_id=_required(fields, "item_id"),
        keyphrases=as_phrases(fields.get("keyphrases")),
        aspect_id=as_aspect(fields.get("aspect_id")),
        source=source,
        position=position,
    )


def explanation(fields: Fields) -> Explanation:
    if "explanation" not in fields:
        raise Malformed("missing_explanation", "the record has no explanation")
    return Explanation(
        user_id=_id(fields, "user_id"),
        item_id=_required(fields, "item_id"),
        # An empty one is kept, as dropping it would flatter the system that wrote it.
        explanation=as_text(fields["explanation"], "explanation"),
        keyphrases=as_phrases(fields.get("keyphrases")),
        aspect_id=as_aspect(fields.get("aspect_id")),
        method=_id(fields, "method"),
        gold=as_text(fields.get("gold"), "gold") or None,
    )


def _id(fields: Fields, field: str) -> str | None:
    return as_trimmed(fields[field], field) if field in fields else None


def _required(fields: Fields, field: str) -> str:
    if value := _id(fields, field):
        return value
    raise Malformed(f"missing_{field.removesuffix('_id')}", f"the record has no {field}")


def _prose(fields: Fields, field: str, layout: Layout) -> str:
    text = as_text(fields.get(field), field)
    return text and clean(layout.dataset.tidy(field, text))


def _body(fields: Fields, layout: Layout) -> str:
    if "text" not in fields and not layout.dataset.omits_empty_text:
        raise Malformed("missing_text", "the record has no text")
    if not (text := _prose(fields, "text", layout)):
        raise Filtered("empty_text")
    if not (text := UPDATE_STAMP.sub("", text).rstrip()):
        raise Filtered("only_update_stamp")
    return text


def _score(
    fields: Fields, field: str, scale: float | None, layout: Layout
) -> tuple[float | None, float | None]:
    value, own_scale = as_rating(fields.get(field), field)
    if value is None or (value == 0 and layout.dataset.zero_is_unrated):
        return None, None
    top = own_scale or scale
    if value < 0 or (top and value > top):
        detail = f"{field} is {value:g}, " + (f"outside 0 to {top:g}" if top else "below 0")
        hint = "; --rating-max sets the scale" if field == "rating" and not own_scale else ""
        raise Malformed("rating_off_scale", detail + hint)
    return value, top and float(top)


def _members(prefix: str, fields: Fields, layout: Layout) -> list[str]:
    named = {**layout.columns, **fields}
    return [field.removeprefix(prefix) for field in named if field.startswith(prefix)]


def _hash(*parts: str | datetime | None) -> str:
    content = json.dumps(parts, default=datetime.isoformat)
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()
