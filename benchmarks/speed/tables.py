"""`prepare`, `shards` and `score`, each against the library that bounds it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import shards as sharding
from benchmarks.inputs import json_lines
from benchmarks.running import ONE_THREAD, Finished, whybeam
from benchmarks.speed.bench import Bench, Result, Results, tenfold
from pipelines.assets import spacy_model
from pipelines.scoring.baselines import SYSTEMS
from pipelines.store.manifest import MANIFEST
from pipelines.store.schemas import RECORDS
from pipelines.transforms.rows import Row, grouped

# The components that `prepare` runs, and nothing else.
_BARE_SPACY = """
import json, sys, spacy, thinc.api
model, texts, blas = sys.argv[1:]
with thinc.api.use_ops("numpy", use_blis=blas == "blis"):
    nlp = spacy.load(model, exclude=["ner", "lemmatizer"])
sum(map(len, nlp.pipe(json.load(open(texts)), batch_size=128)))
"""


def prepare(bench: Bench) -> Results:
    def run(name: str, rows: list[Row]) -> Finished:
        path = json_lines(bench.scratch / f"{name}.jsonl", rows)
        return whybeam("prepare", "--input", path, "--out", bench.scratch / name)

    rows = list(bench.prepared.reviews.rows(RECORDS.names))
    whole, texts = run("whole", rows), [row["text"] for row in rows]
    parsed = (bench.scratch / "whole" / "reviews" / MANIFEST).stat().st_mtime - whole.began
    for blas, spacy in ("blis", "stock spaCy"), ("numpy", "spaCy on our BLAS"):
        bare = _bare_spacy(texts, blas, bench.scratch)
        for name, seconds, target in ("to keyphrases", parsed, 1.3), ("whole", whole.seconds, 2):
            shown = f"{seconds:.0f} s", f"{bare:.0f} s"
            yield Result(
                f"`prepare`, {name}, against {spacy}", *shown, seconds / bare, f"at most {target}"
            )
    yield tenfold("reviews", run("tenth", rows[: len(rows) // 10]), whole)


def shards(bench: Bench) -> Results:
    texts = sharding.usable_sentences(str(bench.data / "wikipedia" / "extracted"))
    small, large = (sharding.repeated(texts, count) for count in (100_000, 1_000_000))
    ours, bare = sharding.steady_rate(small, large), sharding.tokenizer_rate(texts)
    yield Result("`shards`", f"{ours:,.0f} sentences/s", f"{bare:,.0f}", ours / bare, "0.5")
    yield tenfold("sentences", small, large)


def score(bench: Bench) -> Results:
    """Every review is held out, and is explained by a sentence of the item's next review."""
    data = bench.scratch / "held-out"
    reviews = bench.prepared.reviews
    shutil.copytree(bench.kept, data, ignore=shutil.ignore_patterns("model"))
    for part in (data / "reviews").glob("*.parquet"):
        rows = pq.read_table(part).drop_columns("split")
        pq.write_table(rows.append_column("split", pa.repeat("test", len(rows))), part)
    explanations = [
        {
            "user_id": review["user_id"],
            "item_id": review["item_id"],
            "explanation": sentence["text"],
            "keyphrases": sentence["keyphrases"][:3],
        }
        for own in grouped(reviews.rows(), lambda row: row["item_id"]).values()
        for review, other in zip(own, own[1:] + own[:1], strict=True)
        for sentence in [min(other["sentences"], key=lambda s: abs(len(s["text"].split()) - 9))]
    ]
    path = json_lines(bench.scratch / "explanations.jsonl", explanations)
    flags = "--explanations", path, "--out", data, "--bertscore-model", "none"
    seconds = whybeam("score", "--data", data, *flags).seconds
    rate = json.loads((data / "metrics.json").read_text())["pairs"] / seconds
    yield Result("`score` without BERTScore, explanations", f"{rate:,.0f} a second", target="2,000")
    yield Result("the same, in rows of `scores`", f"{rate * len(SYSTEMS):,.0f} a second")


def _bare_spacy(texts: list[str], blas: str, folder: Path) -> float:
    """Seconds, with a process a core."""
    cores, model = len(os.sched_getaffinity(0)), spacy_model()
    paths = [folder / f"texts-{n}.json" for n in range(cores)]
    for n, path in enumerate(paths):
        path.write_text(json.dumps(texts[n::cores]))
    start = time.perf_counter()
    commands = ([sys.executable, "-c", _BARE_SPACY, model, path, blas] for path in paths)
    running = [subprocess.Popen(command, env=os.environ | ONE_THREAD) for command in commands]
    if sum(abs(process.wait()) for process in running):
        sys.exit("spaCy failed.")
    return time.perf_counter() - start
