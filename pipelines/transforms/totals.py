"""From `scores` to its totals: each part is added up on a worker, and Beam combines the sums."""

from collections.abc import Iterable
from functools import reduce

import apache_beam as beam

from pipelines.scoring.totals import Totals
from pipelines.store.draft import Draft
from pipelines.transforms.tables import Spread


class CombineTotals(beam.PTransform):
    """Signal -> one `Totals`."""

    def __init__(self, scores: Draft, seed: int) -> None:
        super().__init__()
        self.scores, self.seed = scores, seed

    def expand(self, signal: beam.PCollection) -> beam.PCollection:
        return (
            signal
            | "List" >> beam.FlatMap(_parts, self.scores)
            | Spread()
            | "Add up" >> beam.Map(_of_part, self.scores, self.seed)
            | "Combine" >> beam.CombineGlobally(_Merge())
        )


class _Merge(beam.CombineFn):
    def create_accumulator(self) -> Totals:
        return Totals()

    def add_input(self, totals: Totals, part: Totals) -> Totals:
        return totals.merge(part)

    def merge_accumulators(self, accumulators: Iterable[Totals]) -> Totals:
        return reduce(Totals.merge, accumulators)

    def extract_output(self, totals: Totals) -> Totals:
        return totals


def _parts(signal: object, scores: Draft) -> list[tuple[str, None]]:
    return [(part, None) for part in scores.table().parts]


def _of_part(part: tuple[str, None], scores: Draft, seed: int) -> Totals:
    return Totals.of_part(scores.table(), part[0], seed)
