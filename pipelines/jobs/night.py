"""A backfill's decisions: what it is about to generate, and whether the night is fit to publish."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pipelines.errors import ThresholdError
from pipelines.jobs.options import BackfillOptions
from pipelines.report import write_report
from pipelines.store import files
from pipelines.store.draft import Draft
from pipelines.store.lease import Lease
from pipelines.store.manifest import Counts
from pipelines.store.models import StoredModel
from pipelines.store.nights import SUMMARY, SUMMARY_FORMAT_VERSION, Nights
from pipelines.store.references import References


@dataclass(frozen=True, kw_only=True)
class Night:
    options: BackfillOptions
    nights: Nights
    lease: Lease
    fingerprint: str
    model: StoredModel
    references: Callable[[], References]
    reviews: Draft
    # The steps that may drop a pair before it is a request.
    requests: Sequence[Draft]
    new: Draft
    explanations: Draft

    def plan(self) -> dict[str, Any]:
        new = _counts(self.new)
        return {
            "format_version": SUMMARY_FORMAT_VERSION,
            "status": "planned",
            "date": self.options.date,
            "fingerprint": self.fingerprint,
            "model_id": self.model.model_id,
            "reviews": asdict(_counts(self.reviews)),
            "generate": new.kept,
            "because": new.notes,
            "carry": new.filtered.get("carried", 0),
            "reject": sum(map(_counts, self.requests), Counts()).rejected,
        }

    def check_plan(self) -> None:
        new, limit = _counts(self.new), self.options.max_generate
        if limit is not None and new.kept > limit:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in new.notes.items())
            raise ThresholdError(
                f"{new.kept:,} pairs would be generated ({causes}), so none was. "
                f"If that is as it should be, raise --max-generate (now {limit})."
            )

    def publish(self) -> None:
        """A runner may call it again after it has done some or all of its work."""
        self.lease.confirm()
        self.nights.settle(self.lease)
        if not self.nights.holds(self.options.date, self.fingerprint):
            self._stage()
            self.nights.publish(
                self.lease,
                date=self.options.date,
                fingerprint=self.fingerprint,
                keep=self.options.keep,
            )
        self.lease.release()  # The launcher may be long gone.

    def _stage(self) -> None:
        table = self.explanations.table()
        self._check(table.manifest.counts)
        staged = self.nights.staged(self.fingerprint)
        write_report(
            files.join(staged, "report.html"),
            data=self.references(),
            before={"Reviews": _counts(self.reviews)},
            model=self.model,
            explanations=table,
            metrics=None,
        )
        outcome = {"status": "published", "explanations": asdict(table.manifest.counts)}
        files.write_json(files.join(staged, SUMMARY), self.plan() | outcome)

    def _check(self, counts: Counts) -> None:
        rejected = sum(counts.rejected.values())
        earlier = [date for date in self.nights.dates() if date <= self.options.date]
        before = (self.nights.summary(earlier[-1]) or {})["explanations"]["kept"] if earlier else 0
        shares = {
            "max_unexplained": (
                rejected,
                rejected + counts.kept,
                f"pairs were rejected: {counts.rejected}",
            ),
            "max_fallback": (
                counts.kept - counts.notes.get("model", 0),
                counts.kept,
                "rows are fallbacks",
            ),
            "max_row_drop": (before - counts.kept, before, "rows of the night before are gone"),
        }
        passed = [
            f"{part:,} of {whole:,} {what}. That is above --{name.replace('_', '-')} {limit:g}."
            for name, (part, whole, what) in shares.items()
            if part > (limit := getattr(self.options, name)) * whole
        ]
        if passed:
            staged = self.nights.staged(self.fingerprint)
            raise ThresholdError(
                "\n".join(["The night was not published.", *passed])
                + f"\nIts rows are in {staged}. With a higher limit, a rerun only publishes them."
            )


def _counts(table: Draft) -> Counts:
    return table.table().manifest.counts
