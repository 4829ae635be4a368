"""All that was decided about a file on the launcher, so that every worker reads it alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pipelines.sources import columns
from pipelines.sources.containers import Span
from pipelines.sources.datasets import DATASETS, Dataset
from pipelines.sources.options import DateOrder
from pipelines.sources.records import Kind


@dataclass(frozen=True, kw_only=True)
class Layout:
    kind: Kind
    dataset_name: str
    columns: Mapping[str, str]  # field -> header
    unread: tuple[str, ...] = ()  # the other headers that have any value
    date_order: DateOrder | None = None
    rating_max: float | None = None
    default_item: str | None = None

    @property
    def dataset(self) -> Dataset:
        return DATASETS[self.dataset_name]

    def columns_in(self, headers: Collection[str]) -> dict[str, str]:
        """The columns of one row: in JSON, a key may first turn up far into a file."""
        found = columns.candidates(headers, self.kind, self.dataset, self.columns)
        return {field: matches[0] for field, matches in found.items()} | {
            field: header
            for field, header in self.columns.items()
            if header in headers or not columns.find(header, headers)
        }


@dataclass(frozen=True)
class Input:
    span: Span
    layout: Layout
