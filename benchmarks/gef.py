"""GEF's Tables 4 to 7: an encoder without and with the explanation factor, beside TF-IDF.

    python -m benchmarks.gef --reviews airlines.csv --out out/gef --encoder cnn --seeds 3

A cell is the mean over the seeds, with their standard deviation. Run it again to resume.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.flags import change, positive
from benchmarks.printing import print_cells, print_heading
from gef_core.settings import PRESETS
from pipelines import api
from pipelines.logs import logs_on_stderr
from pipelines.scoring.bootstrap import Resamples, mean_interval

# Without the factor, with it as a weight, and with the two settings of its gradient.
VARIANTS = {"base": "none", "gef": "none", "through": "explanation", "literal": "all"}
_TOTALS = ("top_1", "top_3", "mean_absolute_error", "agreement", "oracle_accuracy")
_OF_PARTS = ("accuracy", "bleu_1", "bleu_2", "bleu_3", "bleu_4", "distinct_2", "usr", "words")
_RUNNER = api.Runner(workers=1)

Rows = list[dict[str, Any]]


def run(args: argparse.Namespace, variant: str, seed: int) -> Any:
    data, out = str(args.out / "data"), args.out / f"{args.encoder}-{variant}-{seed}"
    model = api.gef_train(
        api.GefTrainOptions(
            data=data,
            out=str(out / "model"),
            encoder=args.encoder,
            gef=variant != "base",
            set=dict(args.set) | {"factor_gradient": VARIANTS[variant]},
            train_epochs=args.train_epochs,
            precision=args.precision,
            seed=seed,
        )
    )
    paths = {"data": data, "model": model.path, "out": str(out / args.split)}
    return api.gef_explain(api.GefExplainOptions(**paths, split=args.split, runner=_RUNNER))


def cells(metrics: dict[str, Any]) -> dict[str, float]:
    parts = metrics.get("sub_scores") or metrics["comments"]
    return {name: metrics[name] for name in _TOTALS} | {
        f"{part} {name}": own[name]
        for part, own in parts.items()
        for name in _OF_PARTS
        if name in own
    }


def spread(values: list[float]) -> str:
    return f"{fmean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")


def against_tfidf(data: api.Table, predictions: dict[str, Rows]) -> None:
    """Paired over the reviews. The regression sees single words and pairs of them."""
    reviews = next(iter(predictions.values()))
    train = list(data.rows(filters=[("split", "=", "train")]))
    vectors = TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True)
    seen = vectors.fit_transform(row["text"] for row in train)
    unseen = vectors.transform(row["text"] for row in reviews)

    def regress(labels: list[float | None]) -> np.ndarray:
        known = [n for n, label in enumerate(labels) if label is not None]
        fitted = LogisticRegression(max_iter=300).fit(seen[known], [str(labels[n]) for n in known])
        return fitted.predict(unseen).astype(float)

    names = list(reviews[0].get("sub_scores", ()))
    gold = np.array([[r["rating"], *map(r["gold"].get, names)] for r in reviews], float)
    labels = [[r["rating"] for r in train], *([r["sub_scores"][n] for r in train] for n in names)]
    regressed = np.array(list(map(regress, labels))).T
    print_heading("against TF-IDF", "", "ours", "TF-IDF", "difference", "95% interval")
    for variant, rows in predictions.items():
        ours = [[r["predicted_rating"], *(r["sub_scores"][n] for n in names)] for r in rows]
        errors = [abs(found - gold) for found in (np.array(ours), regressed)]
        measures = {
            "top-1": [100 * (e[:, 0] == 0) for e in errors],
            "mean absolute error": [e[:, 0] for e in errors],
        }
        if names:
            rated = (~np.isnan(gold[:, 1:])).sum(axis=1)
            measures["sub-score accuracy"] = [100 * (e[:, 1:] == 0).sum(1) / rated for e in errors]
        for name, (own, theirs) in measures.items():
            difference, low, high = mean_interval(Resamples(range(len(own))).of_means(own, theirs))
            shown = (f"{own.mean():.2f}", f"{theirs.mean():.2f}", f"{difference:+.2f}")
            print_cells(variant, name, *shown, f"{low:+.2f} to {high:+.2f}")


def against_base(runs: dict[str, list[Rows]]) -> None:
    """Paired over the reviews, each with its mean over the seeds.

    So the interval leaves out the luck of training, which the seeds beside it show.
    """
    measured = {name: list(map(_of_reviews, own)) for name, own in runs.items()}
    print_heading("against base", "", "difference", "95% interval", "in each seed")
    for name in [name for name in runs if name != "base"]:
        for measure in measured[name][0]:
            ours, theirs = (np.array([m[measure] for m in measured[n]]) for n in (name, "base"))
            resamples = Resamples(range(ours.shape[1]))
            difference, low, high = mean_interval(resamples.of_means(ours.mean(0), theirs.mean(0)))
            seeds = ", ".join(f"{each:+.2f}" for each in (ours - theirs).mean(axis=1))
            print_cells(name, measure, f"{difference:+.2f}", f"{low:+.2f} to {high:+.2f}", seeds)


def _in_order(predictions: api.Table) -> Rows:
    return sorted(predictions.rows(), key=lambda row: row["text"])


def _of_reviews(rows: Rows) -> dict[str, list[float]]:
    measures = {
        "top-1": [100.0 * (row["predicted_rating"] == row["rating"]) for row in rows],
        "mean absolute error": [abs(row["predicted_rating"] - row["rating"]) for row in rows],
        "agreement": [100.0 * row["agrees"] for row in rows],
    }
    if "sub_scores" in rows[0]:
        measures["sub-score accuracy"] = [
            100 * fmean(r["sub_scores"][n] == v for n, v in r["gold"].items() if v is not None)
            for r in rows
        ]
    return measures


def arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gef", description=__doc__)
    add = parser.add_argument
    add("--reviews", required=True, nargs="+", help="they are prepared into OUT/data")
    add("--explain-with", choices=["sub-scores", "comments", "title"])
    add("--only", nargs="+", default=(), help="use only these sub-scores or comments")
    add("--out", required=True, type=Path)
    add("--encoder", required=True, choices=PRESETS)
    add("--variants", nargs="+", choices=VARIANTS, default=["base", "gef"])
    add("--seeds", type=int, default=1)
    add("--split", default="test", choices=["test", "dev"])
    add("--train-epochs", type=positive, help="of every variant (default: the encoder's)")
    add("--precision", default="auto", choices=["auto", "fp32", "bf16"], help="of training")
    add("--set", action="append", type=change, default=[], help="a setting of every variant")
    add("--tfidf", action="store_true", help="compare each first seed with it")
    args = parser.parse_args(argv)
    if args.seeds < 1:
        parser.error("--seeds must be 1 or more")
    if any(name.replace("-", "_") == "factor_gradient" for name, _ in args.set):
        parser.error("--variants chooses the factor's gradient")
    return args


def main(argv: Sequence[str] | None = None) -> None:
    args = arguments(argv)
    data = api.gef_prepare(
        api.GefPrepareOptions(
            input=args.reviews,
            out=str(args.out / "data"),
            explain_with=args.explain_with,
            only=args.only,
            runner=_RUNNER,
        )
    )
    runs: dict[str, list[Any]] = {name: [] for name in args.variants}
    # A seed at a time, so that a run that was stopped can be read with fewer --seeds.
    for seed in range(args.seeds):
        for name, own in runs.items():
            own.append(run(args, name, seed))
    splits = data.manifest.counts.notes
    print(f"{splits[args.split]:,} {args.split} reviews; {splits['train']:,} for training.\n")
    columns = [[cells(each.metrics) for each in own] for own in runs.values()]
    print_heading(args.encoder, *runs)
    for name in columns[0][0]:
        print_cells(name, *(spread([seed[name] for seed in own]) for own in columns))
    rows = {name: [_in_order(each.predictions) for each in own] for name, own in runs.items()}
    if "base" in runs and len(runs) > 1:
        print()
        against_base(rows)
    if args.tfidf:
        print()
        against_tfidf(data, {name: own[0] for name, own in rows.items()})


if __name__ == "__main__":
    with logs_on_stderr():
        try:
            main()
        except api.WhybeamError as error:
            sys.exit(str(error))
