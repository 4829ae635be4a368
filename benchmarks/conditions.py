"""One model under several conditions, on a seeded sample of held-out pairs.

python -m benchmarks.conditions --data out/beer --model out/beer/model --out out/conditions
"""

import random
from collections.abc import Callable

from benchmarks.study import Study, arguments, print_header, print_row
from pipelines.store.prepared import Prepared
from ucepic_core.seeds import stable_hash

_CURVE_PHRASES = 4


def planned(study: Study) -> None:
    print_row("planned", study.score("planned", study.explain("planned").path))


def no_gate(study: Study) -> None:
    table = study.explain("no-gate", set={"gate": "false"})
    print_row("without the gate", study.score("no-gate", table.path))


def aspect(study: Study) -> None:
    print_row("aspect mode", study.score("aspect", study.explain("aspect", mode="aspect").path))


def shuffled(study: Study) -> None:
    """Each item is explained for another user, and scored against the right one's review."""
    right = study.explain("planned").read(["user_id", "item_id", "explanation"]).to_pylist()
    random.Random(0).shuffle(right)
    owners = {
        (other["user_id"], row["item_id"]): row
        for row, other in zip(right, right[1:] + right[:1], strict=True)
    }
    pairs = study.write("shuffled", ({"user_id": u, "item_id": i} for u, i in owners))
    rows = study.explain("shuffled", pairs=pairs).read().to_pylist()
    rows = [(row, owners[row["user_id"], row["item_id"]]) for row in rows]
    path = study.write("unshuffled", ({**row, "user_id": own["user_id"]} for row, own in rows))
    changed = sum(row["explanation"] != own["explanation"] for row, own in rows) / len(rows)
    print_row(f"users shuffled ({changed:.0%} of texts change)", study.score("shuffled", path))


def gold(study: Study) -> None:
    metrics = study.score("gold", study.explain("gold", constraints="gold").path)
    for system in ("whybeam", "phrases", "template", "retrieval"):
        print_row(f"one gold phrase: {system}", metrics, system)


def company(study: Study) -> None:
    """The planner may add phrases of its own, which the baselines do not get."""
    table = study.explain("company", constraints="gold", set={"max_phrases": "3"})
    print_row("one gold phrase, with company", study.score("company", table.path))


def curve(study: Study) -> None:
    """The paper's Figure 3: the same gold sentences, given their first 1 to 4 phrases."""
    reviews = Prepared.open(study.args.data).reviews.rows(
        filters=[("split", "=", study.args.split)]
    )
    sentences = {
        (review["user_id"], review["item_id"]): sentence
        for review in reviews
        for sentence in review["sentences"]
        if len(sentence["keyphrases"]) >= _CURVE_PHRASES
    }
    sample = sorted(sentences, key=lambda pair: stable_hash(*pair))[: study.args.pairs // 4]
    for count in range(1, _CURVE_PHRASES + 1):
        name = f"phrases-{count}"
        pairs = (
            {"user_id": u, "item_id": i, "keyphrases": sentences[u, i]["keyphrases"][:count]}
            for u, i in sample
        )
        rows = study.explain(name, pairs=study.write(name, pairs), set={"max_phrases": "1"}).rows()
        golden = (
            {**row, "gold": sentences[row["user_id"], row["item_id"]]["text"]} for row in rows
        )
        metrics = study.score(name, study.write(f"{name}-gold", golden))
        for system in ("whybeam", "phrases"):
            print_row(f"{count} gold phrases: {system}", metrics, system)


CONDITIONS: dict[str, Callable[[Study], None]] = {
    condition.__name__: condition
    for condition in (planned, no_gate, shuffled, aspect, gold, company, curve)
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--only", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    args = parser.parse_args()
    print_header("condition")
    for name in args.only:
        CONDITIONS[name](Study(args, args.model))
