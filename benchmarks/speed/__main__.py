"""Every stage beside its baseline or its limit, in one run: the table of docs/performance.md.

    python -m benchmarks.speed --data DIR [COMPARISON...]

Run it on an idle machine. docs/performance.md lists the files that DIR must hold.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.printing import print_cells, print_heading
from benchmarks.speed.bench import Bench
from benchmarks.speed.generation import decoding, explain, training
from benchmarks.speed.ratings import gef
from benchmarks.speed.tables import prepare, score, shards

_ALL = {each.__name__: each for each in (decoding, explain, training, prepare, shards, score, gef)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("comparisons", nargs="*", default=list(_ALL), help=", ".join(_ALL))
parser.add_argument("--data", required=True, type=Path)
parser.add_argument("--out", type=Path, default="out/bench", help="keeps the data and the model")
args = parser.parse_args()
if unknown := set(args.comparisons) - set(_ALL):
    parser.error(f"there is no comparison {min(unknown)}")

print_heading("work", "whybeam", "baseline", "ratio", "target")
with tempfile.TemporaryDirectory() as scratch:
    bench = Bench(args.data, args.out, Path(scratch))
    for name in args.comparisons:
        for result in _ALL[name](bench):
            print_cells(*result._replace(ratio=result.ratio and f"{result.ratio:.2f}"))
