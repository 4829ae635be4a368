"""Skytrax's reviews of airlines, lounges, seats and airports. Each scraper has its own headers."""

import re
from collections.abc import Set

from pipelines.sources.datasets.dataset import Dataset

_SUB_SCORES = {
    "seat": "seatcomfort",
    "staff": "cabinstaff cabinstaffservice cabinservice staffservice airportstaff",
    "food": "foodbeverages foodandbeverages foodbeverage foodbev",
    "entertainment": "inflightentertainment entertainment",
    "value": "valuemoney valueformoney",
    "ground": "groundservice",
    "wifi": "wificonnectivity wifiandconnectivity wifi",
    "comfort": "comfort",
    "cleanliness": "cleanliness terminalcleanliness",
    "bar": "barbeverages barandbeverages",
    "catering": "catering",
    "washrooms": "washrooms",
    "legroom": "seatlegroom",
    "recline": "seatrecline",
    "width": "seatwidth",
    "aisle": "aislespace",
    "tv": "viewingtv",
    "power": "powersupply",
    "storage": "seatstorage",
    "queuing": "queuing queuingtimes",
    "seating": "terminalseating",
    "signs": "terminalsigns",
    "shopping": "airportshopping",
}
_HEADERS = {
    score: [name + suffix for name in names.split() for suffix in ("", "rating")]
    for score, names in _SUB_SCORES.items()
}
# A hotel's export may have `cleanliness` and `wifi` too, on a scale of 5.
_TELLING = {
    header
    for score in ("seat", "ground", "bar", "legroom", "queuing")
    for header in _HEADERS[score]
} | {"cabinstaffrating", "cabinstaffservice", "inflightentertainment"}

_BADGE = re.compile(r"^\W*(?:Trip Verified|Not ?Verified|Verified Review|Unverified)\s*\|", re.I)
_QUOTED = re.compile(r'\s*["“](.*)["”]\s*', re.S)


def _matches(headers: Set[str]) -> bool:
    return bool(headers & _TELLING) or {"airlinename", "author", "content"} <= headers


def _tidy(field: str, text: str) -> str:
    if field != "title":
        return _BADGE.sub("", text)
    if quoted := _QUOTED.fullmatch(text):
        return quoted[1]
    # The site's placeholder for a review that has no title.
    return "" if text.rstrip().lower().endswith(" customer review") else text


SKYTRAX = Dataset(
    name="Skytrax",
    matches=_matches,
    names={
        "user_id": ("userid", "author", "reviewername", "name"),
        "item_id": ("itemid", "airlinename airline", "airportname"),
        "text": ("content", "customerreview"),
        "title": ("header",),
        **{f"sub_scores.{score}": (" ".join(names),) for score, names in _HEADERS.items()},
    },
    rating_max=10,
    sub_score_max=5,
    zero_is_unrated=True,
    default_item="airline",  # a scrape of one airline's pages does not name it
    tidy=_tidy,
)
