"""What became of each record: read = kept + filtered + rejected."""

from collections import Counter
from dataclasses import dataclass, field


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


@dataclass
class Tally:
    """The records that one part of a job did not keep. Its rows are the ones it kept."""

    filtered: Counter[str] = field(default_factory=Counter)
    rejects: list[Reject] = field(default_factory=list)
    # Facts worth counting that remove no record, such as rows by split.
    notes: Counter[str] = field(default_factory=Counter)

    def filter(self, reason: str, count: int = 1) -> None:
        self.filtered[reason] += count

    def reject(self, reject: Reject) -> None:
        self.rejects.append(reject)

    def add(self, other: "Tally") -> None:
        self.filtered.update(other.filtered)
        self.rejects += other.rejects
        self.notes.update(other.notes)

    def note(self, name: str, count: int = 1) -> None:
        self.notes[name] += count
