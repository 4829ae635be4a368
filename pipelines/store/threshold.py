"""Stopping a table that lost too many of its records."""

from collections.abc import Sequence

import pyarrow.parquet as pq

from pipelines.errors import ThresholdError
from pipelines.store import files
from pipelines.store.commit import Source
from pipelines.store.manifest import Counts

_EXAMPLES = 3


def check_reject_rate(table: str, counts: Counts, limit: float, rejects: Sequence[Source]) -> None:
    rejected = sum(counts.rejected.values())
    if not rejected or rejected / counts.read <= limit:
        return
    by_count = sorted(counts.rejected.items(), key=lambda entry: -entry[1])
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in by_count)
    lines = [
        f"{rejected:,} of {counts.read:,} records ({rejected / counts.read:.1%}) were rejected "
        f"({reasons}), so {table} was not published. For example:",
        *_examples(rejects),
        f"Mend the input, or raise --max-reject-rate (now {limit:g}).",
    ]
    raise ThresholdError("\n".join(lines))


def _examples(rejects: Sequence[Source]) -> list[str]:
    lines: list[str] = []
    for source in rejects[:_EXAMPLES]:
        with files.open_file(source.path, "rb") as file:
            batch = next(pq.ParquetFile(file).iter_batches(_EXAMPLES, use_threads=False))
        for row in batch.to_pylist():
            place = ", ".join(filter(None, [row["source"], row["position"]]))
            lines.append("  " + ": ".join(filter(None, [place, row["reason"], row["detail"]])))
    return lines[:_EXAMPLES]
