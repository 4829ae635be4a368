"""A small catalog to backfill, night after night."""

from dataclasses import dataclass
from pathlib import Path

from pipelines import api
from tests.jobs.conftest import ONE_WORKER, marked_reviews, rows_of, write_lines

PLACES = sorted({review["business_id"] for review in marked_reviews()})[:3]
REVIEWS = [review for review in marked_reviews() if review["business_id"] in PLACES]
USERS = sorted({review["user_id"] for review in REVIEWS})[:4]
PAIRS = [{"user_id": user, "item_id": item} for user in USERS for item in PLACES]
NEW_REVIEW = {
    "review_id": "new",
    "user_id": "newcomer",
    "business_id": PLACES[0],
    "stars": 5,
    "date": "2024-02-01 00:00:00",
    "text": "They have a great clam chowder and a warm cherry pie.",
}


@dataclass(frozen=True)
class Nightly:
    model: str
    folder: Path
    out: str

    def options(self, day, reviews=REVIEWS, pairs=PAIRS, **changes):
        defaults = {
            "input": [write_lines(self.folder / "reviews.jsonl", reviews)],
            "pairs": pairs and write_lines(self.folder / "pairs.jsonl", pairs),
            "model": self.model,
            "out": self.out,
            "date": f"2025-01-{day:02}",
            # The model is all but random.
            "max_fallback": 1,
            "set": {"candidates": "1", "plans": "1"},
            "runner": ONE_WORKER,
        }
        return api.BackfillOptions(**defaults | changes)

    def __call__(self, day, *args, **changes):
        return api.backfill(self.options(day, *args, **changes))

    def rows(self, day, table="explanations"):
        return rows_of(f"{self.out}/dt=2025-01-{day:02}/{table}")

    @property
    def latest(self):
        return Path(self.out, "LATEST").read_text().strip()

    @property
    def days(self):
        return sorted(int(path.name[-2:]) for path in Path(self.out).glob("dt=*"))
