"""Reads each container at one size and at ten times that size, each time in a fresh process.

    python benchmarks/reading.py [--scale 1.0] [FORMAT...]

Ten times the data should take at most 11 times as long, and no more memory.
"""

import argparse
import bz2
import csv
import gzip
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.sources import ReadOptions, open_source
from pipelines.store.tally import Tally

Rows = Iterator[dict[str, str]]
WORDS = ["pours", "a", "hazy", "amber", "with", "pine", "and", "malt", "crisp", "dry", "finish"]


def reviews(count: int) -> Rows:
    rng = random.Random(0)
    for number in range(count):
        yield {
            "user_id": f"u{number % 997}",
            "item_id": f"i{number % 1009}",
            "rating": str(rng.randint(1, 5)),
            "date": f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "text": " ".join(rng.choices(WORDS, k=80)) + rng.choice([".", ".", " &amp; café."]),
        }


def batches(rows: Rows, size: int) -> Iterator[list[dict[str, str]]]:
    return iter(lambda: list(islice(rows, size)), [])


def write_jsonl(path: Path, rows: Rows) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def write_array(path: Path, rows: Rows) -> None:
    with path.open("w") as file:
        file.write("[" + json.dumps(next(rows)))
        file.writelines("," + json.dumps(row) for row in rows)
        file.write("]")


def write_csv_gz(path: Path, rows: Rows) -> None:
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8", newline="") as file:
        first = next(rows)
        csv.writer(file).writerows([first.keys(), first.values()])
        csv.writer(file).writerows(row.values() for row in rows)


def write_parquet(path: Path, rows: Rows) -> None:
    with pq.ParquetWriter(path, pa.Table.from_pylist(list(reviews(1))).schema) as writer:
        for batch in batches(rows, 5000):
            writer.write_table(pa.Table.from_pylist(batch))


def write_multistream(path: Path, rows: Rows) -> None:
    page = "<page><ns>0</ns><revision><text>[[Ale|An ale]] {}</text></revision></page>"
    with path.open("wb") as file:
        file.write(bz2.compress(b"<mediawiki>"))
        for batch in batches(rows, 100):
            file.write(bz2.compress("".join(page.format(r["text"]) for r in batch).encode()))
        file.write(bz2.compress(b"</mediawiki>"))


# Records at 1x: enough to fill every buffer, so that both sizes show the steady state.
FORMATS: dict[str, tuple[Callable[[Path, Rows], None], int]] = {
    "jsonl": (write_jsonl, 10_000),
    "json": (write_array, 10_000),
    "csv.gz": (write_csv_gz, 10_000),
    "parquet": (write_parquet, 20_000),
    "xml.bz2": (write_multistream, 4_000),
}


def read(path: str) -> tuple[int, float, float]:
    """Records, CPU seconds from opening to the last record, and peak resident memory in MB."""
    start = time.process_time()
    source = open_source([path], ReadOptions(), None)
    records = sum(1 for split in source.splits for _ in source.read(split, Tally()))
    seconds = time.process_time() - start
    # Not getrusage, whose peak a child inherits from its parent.
    status = Path("/proc/self/status").read_text()
    return records, seconds, int(status.split("VmHWM:")[1].split()[0]) / 1024


def measure(name: str, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"data.{name}")
        FORMATS[name][0](path, reviews(count))
        output = subprocess.check_output([sys.executable, __file__, "--read", path])
    records, seconds, megabytes = json.loads(output)
    if records != count:
        sys.exit(f"{name}: read {records:,} of {count:,} records")
    return seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("formats", nargs="*", default=list(FORMATS), help=", ".join(FORMATS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes")
    parser.add_argument("--read", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.read:
        print(json.dumps(read(args.read)))
        return
    print("| format | records at 1x | 1x | 10x | ratio | records/s | peak at 1x | peak at 10x |")
    print("|---" * 8 + "|")
    for name in args.formats:
        count = round(FORMATS[name][1] * args.scale)
        (small, small_peak), (large, large_peak) = measure(name, count), measure(name, 10 * count)
        print(
            f"| {name} | {count:,} | {small:.2f} s | {large:.2f} s | {large / small:.1f} "
            f"| {10 * count / large:,.0f} | {small_peak:.0f} MB | {large_peak:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
