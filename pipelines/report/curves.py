"""Training curves, as coordinates for an SVG. They are percentages of the plot's area."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

_MEASURES = {
    "loss": "Loss",
    "insertion_accuracy": "Accuracy of the insertion counts",
    "token_accuracy": "Accuracy of the tokens",
    "rating_accuracy": "Accuracy of the rating",
    "explanation_loss": "Loss of the explanation",
}
_TICKS = 4

Curves = Mapping[str, Sequence[Mapping[str, float]]]


@dataclass(frozen=True, kw_only=True)
class Point:
    x: float
    y: float
    label: str


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    train: list[Point]
    dev: list[Point]
    # The dev point whose weights were kept.
    best: Point | None
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def covering(cls, low: float, high: float) -> Self:
        """From one round number to another, in steps of 1, 2 or 5 times a power of ten."""
        rough = (high - low or 0.1) / _TICKS
        power = 10 ** math.floor(math.log10(rough))
        step = next(n * power for n in (1, 2, 5, 10) if n * power >= rough)
        first = math.floor(low / step)
        return cls(first * step, max(math.ceil(high / step), first + 1) * step, step)

    @property
    def ticks(self) -> list[float]:
        count = math.floor((self.high - self.low) / self.step + 1e-9)
        return [self.low + n * self.step for n in range(count + 1)]

    def place(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 1)


def charts(curves: Curves) -> list[Chart]:
    """Empty for a model that has no record of its training."""
    train, dev = curves.get("train", ()), curves.get("dev", ())
    return [_chart(name, train, dev) for name in _MEASURES if train and name in train[0]]


def _chart(
    name: str, train: Sequence[Mapping[str, float]], dev: Sequence[Mapping[str, float]]
) -> Chart:
    scale, unit = (1, "") if name.endswith("loss") else (100, "%")
    values = [scale * measures[name] for measures in (*train, *dev)]
    tokens = max(measures["tokens"] for measures in (*train, *dev))
    x, y = Axis(0, tokens, Axis.covering(0, tokens).step), Axis.covering(min(values), max(values))

    def point(measures: Mapping[str, float]) -> Point:
        at, value = measures["tokens"], scale * measures[name]
        label = f"{value:.3g}{unit} at {at:,} tokens"
        return Point(x=x.place(at), y=round(100 - y.place(value), 1), label=label)

    return Chart(
        title=_MEASURES[name],
        train=list(map(point, train)),
        dev=list(map(point, dev)),
        best=point(min(dev, key=lambda measures: measures["loss"])) if dev else None,
        x_ticks={x.place(tick): _abbreviated(tick) for tick in x.ticks},
        y_ticks={round(100 - y.place(tick), 1): f"{tick:g}{unit}" for tick in y.ticks},
    )


def _abbreviated(count: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{count / size:g}{suffix}"
    return f"{count:g}"
