"""Parts that are written but not yet published, each vouched for by a receipt."""

import uuid
from collections import Counter
from dataclasses import asdict, dataclass
from fnmatch import filter as matching

import pyarrow as pa

from pipelines.store import files, schemas
from pipelines.store.buckets import Buckets
from pipelines.store.manifest import Counts, Part
from pipelines.store.parts import Rows, write_part
from pipelines.store.tally import Reject, Tally

_PLAN = "plan.json"


@dataclass(frozen=True)
class Receipt:
    """Written after the files that it names. Beam's counters would miss a resumed part."""

    rows: Part
    rejects: Part | None
    counts: Counts


@dataclass(frozen=True)
class Staging:
    """The folder in which one fingerprint's parts wait."""

    path: str

    def write(
        self, part: str, rows: Rows, tally: Tally, schema: pa.Schema, buckets: Buckets | None
    ) -> None:
        # Each attempt has files of its own, so a bundle that runs twice cannot tear a part.
        stem = files.join(self.path, f"{part}.{uuid.uuid4().hex[:12]}")
        kept = write_part(f"{stem}.rows", rows, schema, buckets)
        rejects = None
        if tally.rejects:
            rejects = write_part(f"{stem}.rejects", map(_row, tally.rejects), schemas.REJECTS)
        counts = Counts(
            read=kept.rows + int(tally.filtered.total()) + len(tally.rejects),
            kept=kept.rows,
            filtered={reason: int(count) for reason, count in tally.filtered.items() if count},
            rejected=dict(Counter(reject.reason for reject in tally.rejects)),
            notes={name: int(count) for name, count in tally.notes.items()},
        )
        files.write_json(self._receipt_path(part), asdict(Receipt(kept, rejects, counts)))

    def receipt(self, part: str) -> Receipt | None:
        """The part's receipt, if it is there with all the bytes that it names."""
        try:
            stored = files.read_json(self._receipt_path(part))
            rows, rejects = Part(**stored["rows"]), stored["rejects"] and Part(**stored["rejects"])
            if all(files.size(self.file(one)) == one.size for one in (rows, rejects) if one):
                return Receipt(rows, rejects, Counts(**stored["counts"]))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass  # A damaged part is simply made again.
        return None

    def file(self, part: Part) -> str:
        return files.join(self.path, part.file)

    def plan(self, parts: int) -> None:
        """Records how many parts there will be, for whoever watches the progress."""
        files.write_json(files.join(self.path, _PLAN), {"parts": parts})

    def progress(self) -> tuple[int, int] | None:
        """Parts written and parts planned, or None before there is a plan."""
        try:
            planned = files.read_json(files.join(self.path, _PLAN))["parts"]
        except FileNotFoundError:
            return None
        return len(matching(files.names(self.path), "*.receipt")), planned

    def _receipt_path(self, part: str) -> str:
        return files.join(self.path, f"{part}.receipt")


def _row(reject: Reject) -> dict[str, str | None]:
    # A malformed record may hold lone surrogates, which Parquet's UTF-8 cannot.
    return {
        name: None if value is None else str(value).encode(errors="backslashreplace").decode()
        for name, value in asdict(reject).items()
    }
