"""PCMag, and other editors' reviews that come with pros, cons and a verdict."""

import re
from collections.abc import Set

from pipelines.sources.datasets.common import NAMES
from pipelines.sources.datasets.dataset import Dataset

_COMMENTS = {
    "positive": "pros positive positivecomment positivecomments poscomment",
    "negative": "cons negative negativecomment negativecomments negcomment",
    "neutral": "verdict bottomline thebottomline neutral neutralcomment neutralcomments neucomment",
}
# Scrapers take the heading along with the list.
_HEADING = re.compile(r"^\s*(?:pros|cons|verdict|(?:the )?bottom line)\s*(?:[:,\n]|$)", re.I)


def _matches(headers: Set[str]) -> bool:
    return any(not headers.isdisjoint(names.split()) for names in _COMMENTS.values())


def _tidy(field: str, text: str) -> str:
    return _HEADING.sub("", text) if field.startswith("comments.") else text


PCMAG = Dataset(
    name="PCMag or pros and cons",
    matches=_matches,
    names={
        "item_id": (*NAMES["reviews"]["item_id"], "name", "title", "url"),
        "text": (*NAMES["reviews"]["text"], "longreview fullreview", "description"),
        **{f"comments.{tone}": (names,) for tone, names in _COMMENTS.items()},
    },
    tidy=_tidy,
)
