"""GEF's scores, in one pass over its predictions. Shares run from 0 to 100."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipelines.scoring.bleu import brevity_penalty
from pipelines.scoring.text import Words, scored_words
from pipelines.scoring.variety import Variety
from pipelines.store.rated import Explained

_ORDERS = (1, 2, 3, 4)


def rating_metrics(
    rows: Iterable[Mapping[str, Any]], explained: Explained, ratings: Sequence[float]
) -> dict[str, Any]:
    """Each is taken over the rows that have its label, and is null if none has."""
    means: dict[str, _Mean] = defaultdict(_Mean)
    scores: dict[str, _Mean] = {name: _Mean() for name in explained.names}
    comments = {name: _Comments() for name in explained.names}
    confusion: Counter[tuple[float, float]] = Counter()
    for row in rows:
        means["agreement"].add(100 * row["agrees"])
        if (rating := row["rating"]) is not None:
            likeliest = sorted(zip(row["probabilities"], ratings, strict=True), reverse=True)
            means["top_1"].add(100 * (row["predicted_rating"] == rating))
            means["top_3"].add(100 * (rating in [value for _, value in likeliest[:3]]))
            means["mean_absolute_error"].add(abs(row["predicted_rating"] - rating))
            means["explained_accuracy"].add(100 * (row["explained_rating"] == rating))
            if row["oracle_rating"] is not None:
                means["oracle_accuracy"].add(100 * (row["oracle_rating"] == rating))
            confusion[rating, row["predicted_rating"]] += 1
        for name, ours in row[explained.form].items():
            if explained.form == "comments":
                comments[name].add(ours, row["gold"][name])
            elif (gold := row["gold"][name]) is not None:
                scores[name].add(100 * (ours == gold))

    names = "top_1 top_3 mean_absolute_error explained_accuracy oracle_accuracy agreement"
    scale = sorted({*ratings, *(rating for rating, _ in confusion)})
    parts = {
        "sub_scores": {name: {"rows": m.rows, "accuracy": m.value} for name, m in scores.items()},
        "comments": {name: own.totals() for name, own in comments.items()},
    }
    return {
        "rows": means["agreement"].rows,
        "labelled": means["top_1"].rows,
        **{name: means[name].value for name in names.split()},
        explained.form: parts[explained.form],
        "confusion": {
            "ratings": scale,
            "counts": [[confusion[gold, predicted] for predicted in scale] for gold in scale],
        },
    }


@dataclass
class _Mean:
    rows: int = 0
    total: float = 0

    def add(self, value: float) -> None:
        self.rows += 1
        self.total += value

    @property
    def value(self) -> float | None:
        return round(self.total / self.rows, 3) if self.rows else None


@dataclass
class _Comments:
    variety: Variety = field(default_factory=Variety)
    length: _Mean = field(default_factory=_Mean)
    # Over the rows that have a gold comment.
    scored_length: _Mean = field(default_factory=_Mean)
    gold_length: _Mean = field(default_factory=_Mean)
    matches: Counter[int] = field(default_factory=Counter)
    ngrams: Counter[int] = field(default_factory=Counter)

    def add(self, text: str, gold: str | None) -> None:
        words = scored_words(text)
        self.variety.add([text])
        self.length.add(len(words))
        if gold:
            reference = scored_words(gold)
            self.scored_length.add(len(words))
            self.gold_length.add(len(reference))
            for n in _ORDERS:
                self.matches[n] += (_ngrams(words, n) & _ngrams(reference, n)).total()
                self.ngrams[n] += max(1, len(words) - n + 1)  # As NLTK counts.

    def totals(self) -> dict[str, float | None]:
        variety = self.variety.totals(frozenset())
        return {
            "rows": self.gold_length.rows,
            **{f"bleu_{n}": self._bleu(n) for n in _ORDERS},
            **{name: round(variety[name], 3) for name in ("distinct_1", "distinct_2", "usr")},
            "words": self.length.value,
            "gold_words": self.gold_length.value,
        }

    def _bleu(self, order: int) -> float | None:
        if not self.gold_length.rows:
            return None
        precisions = math.prod(self.matches[n] / self.ngrams[n] for n in _ORDERS[:order])
        brevity = brevity_penalty(self.scored_length.total, self.gold_length.total)
        return round(100 * brevity * precisions ** (1 / order), 3)


def _ngrams(words: Words, n: int) -> Counter[Words]:
    return Counter(words[start : start + n] for start in range(len(words) - n + 1))
