"""Which reviews are kept, and which are held out. Plain functions over rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from pipelines.errors import UsageError
from pipelines.jobs.options import Holdout
from pipelines.sources import Review, Source
from pipelines.store import schemas
from pipelines.store.table import Table
from pipelines.store.tally import Tally
from pipelines.transforms.rows import Row, grouped
from ucepic_core.seeds import stable_hash

# One each for train, dev and test.
_ENOUGH_REVIEWS = 3
_LOOK_AHEAD = 200_000

NO_USER_TO_HOLD_OUT = (
    f"No user has {_ENOUGH_REVIEWS} reviews of different items, in texts of their own, so none can "
    "be held out. Pass --holdout random to hold out a fifth of the reviews, or, to `prepare`, "
    "--holdout none."
)


def as_record(review: Review) -> Row:
    return {name: getattr(review, name) for name in schemas.RECORDS.names}


def require_reviews(read: Table) -> None:
    if not (counts := read.manifest.counts).kept:
        raise UsageError(
            f"The input holds no usable review: {counts.filtered | counts.rejected}. "
            "See how it is read with `whybeam inspect`."
        )


def check_users(source: Source[Review], max_reject_rate: float) -> None:
    """A look at the start of the input, so that the usual mistake fails before any work."""
    if "user_id" not in source.fields:
        raise UsageError(
            "The input has no user column, so no user's reviews can be held out. Name it with "
            "--column user_id=HEADER, or pass --holdout random or, to `prepare`, --holdout none."
        )
    tally, items, seen = Tally(), defaultdict(set), 0
    reviews = (review for split in source.splits for review in source.read(split, tally))
    for review in islice(reviews, _LOOK_AHEAD):
        seen += 1
        items[review.user_id].add(review.item_id)
        if review.user_id is not None and len(items[review.user_id]) >= _ENOUGH_REVIEWS:
            return
    read = seen + tally.filtered.total() + len(tally.rejects)
    # Input that is mostly malformed has a better message coming.
    if 0 < seen < _LOOK_AHEAD and len(tally.rejects) <= max_reject_rate * read:
        raise UsageError(NO_USER_TO_HOLD_OUT)


def mark_shared_texts(rows: Iterable[Row]) -> Iterator[Row]:
    """`rows` holds all the reviews of each text. Each gets the `owner` whose bucket it goes to."""
    for key, same in grouped(rows, lambda row: row["text_key"]).items():
        shared = len({(row["user_id"], row["item_id"]) for row in same}) > 1
        yield from ({**row, "shared_text": shared, "owner": row["user_id"] or key} for row in same)


def latest_of_each_pair(rows: Iterable[Row], tally: Tally) -> list[Row]:
    """`rows` holds all the reviews of each owner. The result's order depends only on content."""
    kept = []
    for _, same in sorted(grouped(rows, lambda row: (row["owner"], row["item_id"])).items()):
        *older, latest = sorted(
            same, key=lambda r: (_when(r), r["review_id"], r["text"], r["rating"] or 0)
        )
        kept.append(latest)
        texts = Counter(row["text_key"] for row in same)
        for row in older:
            texts[row["text_key"]] -= 1
            tally.filter("duplicate" if texts[row["text_key"]] else "superseded")
    return kept


def assign_splits(rows: list[Row], holdout: Holdout, seed: int) -> list[Row]:
    """A text belongs to one split: at random it goes by its hash, and by user only if unique."""
    for row in rows:
        row["split"] = random_split(row["text_key"], seed) if holdout == "random" else "train"
    if holdout == "user":
        for user_id, own in grouped(rows, lambda row: row["user_id"]).items():
            unique = [row for row in own if not row["shared_text"]]
            if user_id is not None and len(own) >= _ENOUGH_REVIEWS and len(unique) >= 2:
                unique.sort(key=lambda row: (_when(row), stable_hash(seed, row["review_id"])))
                unique[-1]["split"], unique[-2]["split"] = "test", "dev"
    return rows


def random_split(text_key: str, seed: int) -> str:
    """A tenth each for test and dev."""
    return {0: "test", 1: "dev"}.get(stable_hash(seed, text_key) % 10, "train")


def _when(row: Row) -> float:
    return row["time"].timestamp() if row["time"] else float("-inf")
