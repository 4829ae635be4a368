"""What became of each record: read = kept + filtered + rejected."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pipelines.store.manifest import Counts

EXAMPLES = 3
EXCERPT = 2000  # characters of a rejected record that are kept


@dataclass(frozen=True, kw_only=True)
class Reject:
    """One row of a `rejects/STEP` table."""

    reason: str
    detail: str
    source: str | None = None
    position: str | None = None
    user_id: str | None = None
    item_id: str | None = None
    raw: str | None = None

    @classmethod
    def of(
        cls, row: Mapping[str, Any], *, reason: str, detail: str, raw: str | None = None
    ) -> Self:
        """With as much of its origin as the row knows."""
        origin = {name: row.get(name) for name in ("user_id", "item_id", "source", "position")}
        return cls(reason=reason, detail=detail, raw=raw, **origin)

    def as_row(self) -> dict[str, str | None]:
        # A malformed record may hold lone surrogates, which Parquet's UTF-8 cannot.
        return {
            name: None if value is None else str(value).encode(errors="backslashreplace").decode()
            for name, value in vars(self).items()
        }

    def order(self) -> tuple[str | int, ...]:
        """Sorts by file, then by place in it, then by content."""
        place = self.position or ""
        rest = (self.item_id, self.user_id, self.reason, self.detail, self.raw)
        return (self.source or "", len(place), place, *(text or "" for text in rest))


@dataclass
class Tally:
    """The records that one part of a job did not keep. Its rows are the ones it kept."""

    filtered: Counter[str] = field(default_factory=Counter)
    rejects: list[Reject] = field(default_factory=list)
    # Facts worth counting that remove no record, such as rows by split.
    notes: Counter[str] = field(default_factory=Counter)
    # Records that were put to use, where no table's rows will count them.
    kept: int = 0
    # A few ids of each kind, for a message.
    samples: dict[str, list[str]] = field(default_factory=dict)

    def filter(self, reason: str, count: int = 1) -> None:
        self.filtered[reason] += count

    def reject(self, reject: Reject) -> None:
        self.rejects.append(reject)

    def sample(self, name: str, *ids: str) -> None:
        self.samples[name] = sorted({*self.samples.get(name, ()), *ids})[:EXAMPLES]

    def note(self, name: str, count: int = 1) -> None:
        self.notes[name] += count

    def drain(self) -> "Tally":
        """Takes out all that it holds."""
        taken = replace(self)
        vars(self).update(vars(Tally()))
        return taken

    def counts(self, kept: int = 0) -> Counts:
        kept += self.kept
        return Counts(
            read=kept + int(self.filtered.total()) + len(self.rejects),
            kept=kept,
            filtered={reason: int(count) for reason, count in self.filtered.items() if count},
            rejected=dict(Counter(reject.reason for reject in self.rejects)),
            notes={name: int(count) for name, count in self.notes.items()},
        )
