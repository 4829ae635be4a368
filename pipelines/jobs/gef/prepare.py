"""`whybeam gef prepare`: rated reviews with their gold explanations, filtered and split."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import apache_beam as beam
import pyarrow as pa

from pipelines.errors import UsageError
from pipelines.jobs.gef.options import GefPrepareOptions
from pipelines.sources import Review, Source, Split, open_source
from pipelines.store.buckets import Buckets, bucket_count
from pipelines.store.draft import Draft
from pipelines.store.rated import Explained
from pipelines.store.table import Table
from pipelines.store.tally import Tally
from pipelines.transforms import rated
from pipelines.transforms.job import Job
from pipelines.transforms.rows import Row
from pipelines.transforms.tables import BuildTable, Then

# Raise it whenever the same records give other rows.
_VERSION = 1


def gef_prepare(options: GefPrepareOptions) -> Table:
    job = GefPrepare(options)
    job.run()
    return job.table.table()


class GefPrepare(Job):
    """Publishes `rated_reviews`."""

    name = "gef-prepare"

    def __init__(self, options: GefPrepareOptions) -> None:
        super().__init__(options)
        source = open_source(options.input, options.read, "reviews")
        explained = _explained(source, options)
        settings = {
            "version": _VERSION,
            "input": source.identity,
            **asdict(explained),
            "rating_step": options.rating_step,
            "seed": options.seed,
        }
        self.buckets = bucket_count(source.size)
        by_text = self.space.scratch(
            "by_text",
            explained.reviews.append(pa.field("text_key", pa.string())),
            settings,
            Buckets("text_key", self.buckets),
            max_reject_rate=options.read.max_reject_rate,
        )
        self.table = self.space.table(
            "rated_reviews", explained.reviews, settings, carry=[by_text], rejects=True
        )
        self.work = _Steps(source, explained, by_text, options.rating_step, options.seed)

    @property
    def finished(self) -> bool:
        return self.table.finished

    def steps(self, signal: beam.PCollection) -> beam.PCollection:
        return (
            signal
            | BuildTable(self.work.by_text, self.work.source.splits, self.work.read)
            | Then(self.work.check)
            | BuildTable(self.table, range(self.buckets), self.work.split)
        )


@dataclass(frozen=True)
class _Steps:
    source: Source[Review]
    explained: Explained
    by_text: Draft
    rating_step: float
    seed: int

    def read(self, split: Split, tally: Tally) -> Iterator[Row]:
        return rated.usable(self.source.read(split, tally), self.explained, self.rating_step, tally)

    def check(self) -> None:
        if not (counts := self.by_text.table().manifest.counts).kept:
            raise UsageError(
                f"No review has both a rating and {self.explained}: "
                f"{counts.filtered | counts.rejected}. See how it is read with `whybeam inspect`."
            )

    def split(self, bucket: int, tally: Tally) -> Iterator[Row]:
        return rated.distinct(
            self.by_text.table().read_bucket(bucket).to_pylist(), self.seed, tally
        )


def _explained(source: Source[Review], options: GefPrepareOptions) -> Explained:
    if "rating" not in source.fields:
        raise UsageError("The input has no rating column. Name it with --column rating=HEADER.")
    default = "sub-scores" if "sub_scores" in source.fields else "comments"
    field = (options.explain_with or default).replace("-", "_")
    if field not in source.fields:
        raise UsageError(
            f"The input has no column of {options.explain_with or 'sub-scores or comments'} to "
            "explain a rating with. Name one with --column sub_scores.NAME=HEADER or --column "
            "comments.positive=HEADER, or choose another --explain-with, such as title."
        )
    names = sorted(f.rpartition(".")[2] for f in source.fields if f.startswith(f"{field}."))
    names = names or ["title"]
    if unknown := set(options.only) - set(names):
        raise UsageError(f"--only {min(unknown)}: the input has {', '.join(names)}.")
    return Explained(
        form="sub_scores" if field == "sub_scores" else "comments",
        names=tuple(name for name in names if name in (options.only or names)),
    )
