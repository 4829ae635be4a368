"""GEF's tables, whose columns depend on the explanation's form and on the names of its parts."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import pyarrow as pa

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.table import Table, is_table

_IDS = [(name, pa.string()) for name in ("review_id", "user_id", "item_id")]


@dataclass(frozen=True, kw_only=True)
class Explained:
    """What explains a rating."""

    form: Literal["sub_scores", "comments"]
    names: tuple[str, ...]

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        return cls(form=stored["form"], names=tuple(stored["names"]))

    def __str__(self) -> str:
        return f"{self.form.replace('_', '-')} ({', '.join(self.names)})"

    @property
    def reviews(self) -> pa.Schema:
        numbers = [("rating", pa.float64()), ("rating_max", pa.float64())]
        texts = [("text", pa.string()), ("split", pa.string())]
        return pa.schema([*_IDS, *texts, *numbers, (self.form, self._parts)])

    @property
    def predictions(self) -> pa.Schema:
        return pa.schema(
            [
                *_IDS,
                ("text", pa.string()),
                ("rating", pa.float64()),
                ("predicted_rating", pa.float64()),
                ("probabilities", pa.list_(pa.float64())),
                (self.form, self._parts),
                ("explained_rating", pa.float64()),
                ("agrees", pa.bool_()),
                ("gold", self._parts),
                ("oracle_rating", pa.float64()),
                ("model_id", pa.string()),
            ]
        )

    @property
    def _parts(self) -> pa.DataType:
        kind = pa.float64() if self.form == "sub_scores" else pa.string()
        return pa.struct(dict.fromkeys(self.names, kind))


def open_rated(folder: str) -> Table:
    if not is_table(path := files.join(folder, "rated_reviews")):
        raise UsageError(f"{folder} holds no rated reviews. Run `whybeam gef prepare` first.")
    return Table.open(path)
