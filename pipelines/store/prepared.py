"""The tables that `prepare` leaves in a folder, opened together."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.buckets import Buckets
from pipelines.store.table import Table, is_table
from ucepic_core.aspects import Aspect, Aspects
from ucepic_core.grammar import Grammar
from ucepic_core.knowledge import Knowledge
from ucepic_core.lexicon import Lexicon
from ucepic_core.references import Evidence


@dataclass(frozen=True)
class Prepared:
    """Part b holds bucket b: of users in `reviews` and `user_references`, else of items."""

    reviews: Table
    statistics: Table
    aspects: Table
    user_references: Table
    item_references: Table
    stages: Table

    @classmethod
    def open(cls, folder: str) -> Self:
        if not is_table(files.join(folder, "reviews")):
            raise UsageError(f"{folder} holds no prepared reviews. Run `whybeam prepare` first.")
        tables = {field.name: Table.open(files.join(folder, field.name)) for field in fields(cls)}
        for name, table in tables.items():
            for parent, fingerprint in table.manifest.settings.get("from", {}).items():
                if parent not in tables or tables[parent].manifest.fingerprint != fingerprint:
                    raise UsageError(
                        f"In {folder}, {name} was made from other {parent} than those there now. "
                        "Run `whybeam prepare --overwrite` again to finish replacing them."
                    )
        return cls(**tables)

    @property
    def bucket_count(self) -> int:
        return len(self.reviews.parts)

    def users(self, bucket: int) -> dict[str, list[str]]:
        """The phrases of each user. Buckets of a finer split, k times as many, nest in these."""
        part = self.user_references.parts[bucket % self.bucket_count]
        return {
            r["user_id"]: r["phrases"] for r in self.user_references.read_part(part).to_pylist()
        }

    def evidence(self, items: set[str]) -> dict[str, list[Evidence]]:
        """Reads only the parts that hold these items."""
        table, buckets = self.item_references, Buckets("item_id", self.bucket_count)
        wanted = [("item_id", "in", sorted(items))]
        return {
            row["item_id"]: list(map(Evidence.from_row, row["evidence"]))
            for bucket in sorted(set(map(buckets.of, items)))
            for row in table.read_part(table.parts[bucket], filters=wanted).to_pylist()
        }

    def knowledge(self) -> Knowledge:
        return Knowledge(
            read_lexicon(self.statistics),
            Grammar.from_json(_statistic(self.statistics, "grammar")),
            read_aspects(self.aspects),
        )


def statistics_rows(lexicon: Lexicon, grammar: Grammar) -> Iterator[dict[str, str]]:
    yield {"name": "lexicon", "json": json.dumps(asdict(lexicon))}
    yield {"name": "grammar", "json": json.dumps(asdict(grammar))}


def read_lexicon(statistics: Table) -> Lexicon:
    return Lexicon.from_json(_statistic(statistics, "lexicon"))


def read_aspects(table: Table) -> Aspects:
    return Aspects([Aspect(**row) for row in table.rows()])


def _statistic(statistics: Table, name: str) -> Any:
    return json.loads(statistics.read(filters=[("name", "=", name)])["json"][0].as_py())
