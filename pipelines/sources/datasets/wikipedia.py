"""Which pages of a MediaWiki dump are articles, and their text."""

import re
from collections.abc import Mapping

from pipelines.sources.records import Filtered
from pipelines.sources.values.wikitext import prose_of

_REDIRECT = re.compile(r"\s*#redirect\b", re.I)


def article_text(page: Mapping[str, str]) -> str:
    if "redirect" in page or _REDIRECT.match(page["text"]):
        raise Filtered("redirect")
    if page.get("namespace", "0").strip() != "0":
        raise Filtered("other_namespace")
    return prose_of(page["text"])
