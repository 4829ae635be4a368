"""RateBeer and BeerAdvocate, under SNAP's names."""

import re

from pipelines.sources.datasets.dataset import Dataset

# RateBeer puts this before an edited review, and some dumps kept nothing else.
UPDATE_STAMP = re.compile(r"UPDATED: [A-Z]{3} \d\d?, \d{4}\s*")


def _tidy(_field: str, text: str) -> str:
    return text.replace("\t", "\n")  # the dumps have a tab for each line break


BEER = Dataset(
    name="RateBeer or BeerAdvocate",
    matches=lambda headers: "beerbeerid" in headers or {"beername", "reviewoverall"} <= headers,
    names={
        "user_id": ("reviewprofilename userprofilename",),
        "item_id": ("beerbeerid",),
        "text": ("reviewtext",),
        "rating": ("reviewoverall",),
        "time": ("reviewtimeunix", "reviewtime"),
        **{
            f"sub_scores.{name}": (f"review{name}",)
            for name in ("appearance", "aroma", "palate", "taste")
        },
    },
    tidy=_tidy,
)
