from dataclasses import dataclass, field

import pytest
import torch

from pipelines.transforms.guarded import Guarded

ROWS = [{"item_id": str(n)} for n in range(20)]


@dataclass
class Frail:
    bad: frozenset = frozenset()
    memory: int = 1000
    probe: dict = field(default_factory=lambda: {"item_id": "probe"})

    def load(self):
        return "model", 1000

    def apply(self, model, rows, batch_tokens, tally):
        for row in rows:
            tally.note("seen")
            if batch_tokens > self.memory:
                raise torch.OutOfMemoryError
            if row["item_id"] in self.bad:
                raise ValueError(row)
            yield {**row, "batch_tokens": batch_tokens}


def test_a_bad_row_costs_that_row_and_nothing_is_counted_twice():
    rows, tally = Guarded(Frail(bad={"3", "17"})).run(ROWS)
    assert [(r.item_id, r.reason) for r in tally.rejects] == [
        ("3", "model_failed"),
        ("17", "model_failed"),
    ]
    assert len(rows) == tally.notes["seen"] == 18


def test_too_little_memory_halves_the_batch():
    rows, tally = Guarded(Frail(memory=300)).run(ROWS)
    assert ([row["batch_tokens"] for row in rows], tally.rejects) == ([250] * 20, [])


def test_only_a_model_that_fails_its_probe_stops_the_job():
    everything = {row["item_id"] for row in ROWS}
    assert len(Guarded(Frail(bad=everything)).run(ROWS)[1].rejects) == len(ROWS)
    with pytest.raises(ValueError, match="probe"):
        Guarded(Frail(bad={*everything, "probe"})).run(ROWS)
