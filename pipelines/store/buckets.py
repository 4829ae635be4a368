"""Hash buckets: a shuffle on disk, for joins and de-duplication."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Buckets:
    """Rows with the same string in column `key` fall in the same one of `count` buckets."""

    key: str
    count: int

    def of(self, value: str | None) -> int:
        digest = hashlib.blake2b((value or "").encode(), digest_size=8).digest()
        return int.from_bytes(digest) % self.count

    def split(self, rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        """The rows of each bucket that has any, in their order."""
        buckets = np.array([self.of(value) for value in rows[self.key].to_pylist()], dtype=np.int64)
        rows = rows.take(np.argsort(buckets, kind="stable"))
        start = 0
        for bucket, length in zip(*np.unique(buckets, return_counts=True), strict=True):
            yield int(bucket), rows.slice(start, length)
            start += length


def bucket_count(size: int) -> int:
    """Enough buckets to share a small input among cores, and about 16 MB in each of a large one."""
    wanted = max(2, min(size >> 20, 32), size >> 24)
    return 1 << (wanted - 1).bit_length()
