"""Amazon's reviews, with the field names of 2014 and 2018, and those of 2023."""

from pipelines.sources.datasets.dataset import Dataset

AMAZON = Dataset(
    name="Amazon",
    matches=lambda headers: {"asin", "reviewerid"} <= headers or "parentasin" in headers,
    names={
        # In 2023, `asin` is one colour or size of the product `parent_asin`.
        "item_id": ("parentasin", "asin"),
        "text": ("reviewtext", "text"),
        "time": ("unixreviewtime", "timestamp", "sorttimestamp"),
    },
    rating_max=5,
    omits_empty_text=True,
)
