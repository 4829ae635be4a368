"""A blind reading: seeded explanations mixed with baseline rows, with no system or method shown.

    python -m benchmarks.blind_reading out/beer/scores              # prints the numbered sheet
    python -m benchmarks.blind_reading out/beer/scores --unfit 3 17 # tallies the reader's labels

A row is fit if it is grammatical, names a specific feature, and could stand on a product page.
"""

import argparse
from collections import defaultdict
from operator import itemgetter

from pipelines.store.table import Table
from ucepic_core.seeds import stable_hash

ROWS = {"whybeam": 100, "retrieval": 20, "template": 20, "human": 20}

_pair = itemgetter("user_id", "item_id")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores")
    parser.add_argument("--unfit", nargs="*", type=int)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    scores, sheet = Table.open(args.scores), []
    for system, size in ROWS.items():
        rows = scores.rows(filters=[("system", "=", system)])
        sheet += sorted(rows, key=lambda r: stable_hash(args.seed, system, *_pair(r)))[:size]
    sheet.sort(key=lambda r: stable_hash(*_pair(r), r["system"]))

    if args.unfit is None:
        for number, row in enumerate(sheet, 1):
            print(number, row["explanation"])
    else:
        labels = defaultdict(list)
        for number, row in enumerate(sheet, 1):
            for group in {row["system"], f"{row['system']} {row['method'] or ''}".strip()}:
                labels[group].append(number not in args.unfit)
        for group, fit in sorted(labels.items()):
            print(f"{group}: {sum(fit)} of {len(fit)} fit")
