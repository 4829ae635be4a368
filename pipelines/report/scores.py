"""metrics.json, arranged for reading: tables of totals, and intervals on one scale."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

_OVERLAP = {
    "bleu_1": "BLEU-1",
    "bleu_2": "BLEU-2",
    "bleu_2_authors": "BLEU-2, bigrams alone",
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "bertscore": "BERTScore",
}
_GROUPS = {
    "Overlap with the held-out text": _OVERLAP,
    "Content": {
        "constraint_satisfaction": "Constraints met, %",
        "phrase_coverage": "Phrase coverage, %",
        "aspect_coverage": "Aspect coverage, %",
        "fmr": "Feature match (FMR), %",
        "words": "Words",
        "new_words": "Words not given",
    },
    "Variety": {
        "usr": "Distinct texts (USR), %",
        "distinct_1": "Distinct-1, %",
        "distinct_2": "Distinct-2, %",
        "fcr": "Feature coverage (FCR), %",
        "div": "Shared features (DIV)",
    },
    "Grounding": {
        "copied": "Copied, %",
        "entailed": "Entailed by its item's reviews, %",
        "entailed_by_other_item": "Entailed by another item's, %",
        "judged": "Rows judged for entailment",
    },
}
_TITLES = {"intervals": "Intervals"} | {
    name: title.removesuffix(", %") for group in _GROUPS.values() for name, title in group.items()
}
_FORMATS = {"div": ".2f", "judged": ","}
_MODEL_USES = {"bertscore": "BERTScore", "nli": "Entailment"}

Totals = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Figure:
    text: str | None
    best: bool


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A column for each system or method, and a row for each metric that any of them has."""

    sizes: dict[str, int]
    groups: dict[str, dict[str, list[Figure]]]


@dataclass(frozen=True, kw_only=True)
class Interval:
    difference: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        return "ahead" if self.low > 0 else "behind" if self.high < 0 else "unclear"


@dataclass(frozen=True, kw_only=True)
class Scores:
    systems: Comparison
    by_method: Comparison
    baselines: list[str]
    # For each metric, the difference from each baseline.
    intervals: dict[str, list[Interval | None]]
    # The bound farthest from zero, which sets the scale of them all.
    reach: float
    descriptions: dict[str, str]
    definitions: dict[str, str]
    models: dict[str, str]
    wordnet: bool


def summarise(metrics: Mapping[str, Any]) -> Scores | None:
    if not metrics["pairs"]:
        return None
    against = metrics["intervals"]
    intervals = {
        title: [Interval(**own[name]) if name in own else None for own in against.values()]
        for name, title in _OVERLAP.items()
        if any(name in own for own in against.values())
    }
    bounds = [abs(b) for row in intervals.values() for i in row if i for b in (i.low, i.high)]
    return Scores(
        systems=_compare(metrics["systems"], ranked=True),
        # Each method has other pairs, so none is the best.
        by_method=_compare(metrics["by_method"], ranked=False),
        baselines=list(against),
        intervals=intervals,
        reach=max([1, *bounds]),
        descriptions=metrics["baselines"],
        definitions={_TITLES.get(name, name): text for name, text in metrics["methods"].items()},
        models={
            _MODEL_USES.get(use, use): _model_name(model)
            for use, model in metrics["models"].items()
            if model
        },
        wordnet=metrics["wordnet"],
    )


def _compare(totals: Totals, *, ranked: bool) -> Comparison:
    groups = {
        group: {
            title: _figures(name, values, ranked and name in _OVERLAP)
            for name, title in titles.items()
            for values in [[own.get(name) for own in totals.values()]]
            if any(value is not None for value in values)
        }
        for group, titles in _GROUPS.items()
    }
    return Comparison(
        sizes={name: own["rows"] for name, own in totals.items()},
        groups={group: rows for group, rows in groups.items() if rows},
    )


def _figures(metric: str, values: list[float | None], ranked: bool) -> list[Figure]:
    highest, spec = max(v for v in values if v is not None), _FORMATS.get(metric, ".1f")
    return [Figure(None if v is None else format(v, spec), ranked and v == highest) for v in values]


def _model_name(model: str | Mapping[str, Any]) -> str:
    """Without its folder, which is no business of whoever the page is forwarded to."""
    if isinstance(model, str):
        return PurePath(model).name
    return f"{PurePath(model['name']).name}, layer {model['layer']}"
