"""`whybeam shards` beside the bare tokenizer on the same cores, with its memory and its size.

    python -m benchmarks.shards WIKIPEDIA --sentences 100000 1000000 [--xml DUMP]

The sentences of WIKIPEDIA are repeated to reach each count. Give it 50,000 or more: within a batch
`shards` encodes a word once, so a short text over and over would flatter it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import tokenizers

from benchmarks.printing import print_cells, print_heading
from pipelines.assets import hub_model
from pipelines.jobs.options import CPU_BACKBONE
from pipelines.sources import ReadOptions, open_source
from pipelines.store.shards import Sharded
from pipelines.store.tally import Tally
from ucepic_core.sentences import sentences
from ucepic_core.tokenizer import Tokenizer


def usable_sentences(path: str) -> list[str]:
    source, tokenizer = (
        open_source([path], ReadOptions(), "documents"),
        Tokenizer(hub_model(CPU_BACKBONE)),
    )
    documents = (document for split in source.splits for document in source.read(split, Tally()))
    found = [text for document in documents for text in sentences(document.text)]
    lengths = (
        n
        for at in range(0, len(found), 5000)
        for n in tokenizer.encode_many(found[at : at + 5000]).lengths
    )
    return [text for text, length in zip(found, lengths, strict=True) if 5 <= length <= 64]


def tokenizer_rate(texts: list[str]) -> float:
    """Its fastest call, on all the cores."""
    bpe = tokenizers.Tokenizer.from_file(f"{hub_model(CPU_BACKBONE)}/tokenizer.json")
    start = time.perf_counter()
    for first in range(0, len(texts), 10_000):
        bpe.encode_batch_fast(texts[first : first + 10_000])
    return len(texts) / (time.perf_counter() - start)


def measure(name: str, inputs: list[str], out: Path) -> tuple[int, float]:
    command = [sys.executable, "-m", "pipelines.cli", "shards", "--input", *inputs, "--out", out]
    start = time.perf_counter()
    job = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(job.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name}: `whybeam shards` failed")
    data = Sharded.open(str(out))
    count, size = data.sentences.num_rows, sum(p.size for p in data.stages.manifest.parts.values())
    cells = (
        count,
        data.stages.num_rows,
        seconds,
        count / seconds,
        usage.ru_maxrss / 1024,
        size / 1e6,
    )
    print_cells(name, *(f"{cell:,.0f}" for cell in cells))
    return count, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikipedia")
    parser.add_argument("--sentences", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--xml", nargs="+", help="dumps to time as they are")
    args = parser.parse_args()
    texts, runs = usable_sentences(args.wikipedia), []
    print_heading("input", "sentences", "tuples", "seconds", "a second", "peak MB", "stages MB")
    for count in args.sentences:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "sentences.jsonl")
            with path.open("w") as file:
                for n, text in enumerate(islice(cycle(texts), count)):
                    file.write(json.dumps({"id": n, "text": text}) + "\n")
            runs.append(measure("JSON lines", [str(path)], Path(folder, "out")))
    if args.xml:
        with tempfile.TemporaryDirectory() as folder:
            measure("XML", args.xml, Path(folder))
    bare = tokenizer_rate(texts)
    print(f"\nThe bare tokenizer: {bare:,.0f} sentences/s, on {len(texts):,} sentences")
    if len(runs) > 1:
        steady = (runs[-1][0] - runs[0][0]) / (runs[-1][1] - runs[0][1])
        print(f"Steady state: {steady:,.0f} sentences/s, {steady / bare:.2f} of the tokenizer's")


if __name__ == "__main__":
    main()
