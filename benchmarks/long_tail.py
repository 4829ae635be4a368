"""Coverage and `method` by the number of an item's reviews, for a seeded sample of each group.

python -m benchmarks.long_tail --data out/all --model out/beer/model --out out/long-tail
"""

from bisect import bisect_right
from collections import Counter, defaultdict

from benchmarks.printing import print_cells, print_heading
from benchmarks.study import Study, arguments
from pipelines.store.prepared import Prepared
from ucepic_core.seeds import stable_hash

LEAST_REVIEWS = {"1": 1, "2": 2, "3-4": 3, "5-9": 5, "10+": 10}
OUTCOMES = ("model", "retrieved", "template", "nothing to praise", "rejected")

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--model", required=True)
    args = parser.parse_args()
    study, groups = Study(args, args.model), defaultdict(list)
    for row in Prepared.open(args.data).item_references.rows(["item_id", "reviews"]):
        group = bisect_right(list(LEAST_REVIEWS.values()), row["reviews"]) - 1
        groups[list(LEAST_REVIEWS)[group]].append(row["item_id"])
    size = args.pairs // len(groups)
    samples = {name: sorted(items, key=stable_hash)[:size] for name, items in groups.items()}
    pairs = study.write("items", ({"item_id": i} for sample in samples.values() for i in sample))
    outcomes = {
        row["item_id"]: row["method"] if row["keyphrases"] else "nothing to praise"
        for row in study.explain("items", pairs=pairs).rows()
    }

    print_heading("reviews", "items", "sampled", *(f"{outcome} %" for outcome in OUTCOMES))
    for name in filter(samples.__contains__, LEAST_REVIEWS):
        counts = Counter(outcomes.get(item, "rejected") for item in samples[name])
        shares = (round(100 * counts[outcome] / counts.total()) for outcome in OUTCOMES)
        print_cells(name, len(groups[name]), counts.total(), *shares)
