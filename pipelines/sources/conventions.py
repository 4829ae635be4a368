"""What no single cell says: the order of day and month, and the top of the rating scale.

Files with the same columns are judged together, since one day's export may not show either.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pipelines.errors import UsageError
from pipelines.sources import containers
from pipelines.sources.layout import Input, Layout
from pipelines.sources.options import DateOrder, ReadOptions
from pipelines.sources.records import Malformed
from pipelines.sources.values.cells import as_rating
from pipelines.sources.values.dates import order_shown

_SCALES = (5.0, 10.0, 20.0, 100.0)
_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")


@dataclass
class Evidence:
    dates: dict[str, str] = field(default_factory=dict)  # an example of each order shown
    ratings: Counter[float] = field(default_factory=Counter)

    @property
    def orders(self) -> set[DateOrder]:
        return {order for order in _ORDERS if order in self.dates}


def gather(rows: Iterable[Mapping[str, Any]], layout: Layout) -> Evidence:
    evidence = Evidence()
    time, rating = layout.columns.get("time"), layout.columns.get("rating")
    for row in rows:
        if time and (order := order_shown(row.get(time))):
            evidence.dates.setdefault(order, row[time])
        with suppress(Malformed):
            if rating and (value := as_rating(row.get(rating), rating)[0]) is not None:
                evidence.ratings[value] += 1
    return evidence


def with_conventions(files: Sequence[tuple[Input, Evidence]], options: ReadOptions) -> list[Input]:
    orders: dict[str, set[DateOrder]] = defaultdict(set)
    ratings: dict[str, Counter[float]] = defaultdict(Counter)
    for input, evidence in files:
        if not options.date_order and set(evidence.dates) == {"either"}:
            _search_for_order(input, evidence)
        orders[_family(input)] |= evidence.orders
        ratings[_family(input)].update(evidence.ratings)
    inputs = []
    for input, evidence in files:
        order = options.date_order or _date_order(input, evidence, orders[_family(input)])
        top = options.rating_max or input.layout.dataset.rating_max
        layout = replace(
            input.layout, date_order=order, rating_max=top or _scale(ratings[_family(input)])
        )
        inputs.append(Input(input.span, layout))
    return inputs


def _family(input: Input) -> str:
    return repr(sorted(input.layout.columns.items()))


def _search_for_order(input: Input, evidence: Evidence) -> None:
    """A file sorted by date may take many rows to reach the 13th of a month."""
    header = input.layout.columns["time"]
    for row in containers.rows(input.span):
        if not isinstance(row.cells, Malformed):
            order = order_shown(row.cells.get(header))
            if order and order != "either":
                evidence.dates[order] = row.cells[header]
                return


def _date_order(input: Input, evidence: Evidence, family: set[DateOrder]) -> DateOrder | None:
    orders = evidence.orders or family
    if len(orders) == 1:
        return next(iter(orders))
    if "either" not in evidence.dates:
        return None  # each date says it for itself
    raise UsageError(
        f"{input.span.file.name}: the date {evidence.dates['either']!r} in column "
        f"{input.layout.columns['time']!r} could have the day or the month first, and the other "
        f"dates {'disagree' if orders else 'do not tell'}. "
        "Add --date-order day-first or --date-order month-first."
    )


def _scale(ratings: Counter[float]) -> float | None:
    """The smallest usual scale that holds nine ratings in ten: a typo does not stretch it."""
    for top in _SCALES:
        if ratings and sum(n for r, n in ratings.items() if r <= top) >= 0.9 * ratings.total():
            return top
    return None
