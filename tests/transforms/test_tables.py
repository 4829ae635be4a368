import os
from collections import Counter

import apache_beam as beam
import pytest

from pipelines.errors import UsageError
from pipelines.options import Runner
from pipelines.runner import pipeline
from pipelines.store.buckets import Buckets
from pipelines.store.tally import Tally
from pipelines.transforms.tables import BuildTable, PendingParts, Publish, SideBySide, Start, Then
from tests.tables import begin, publish, rows


def never(*args):
    raise AssertionError("there was nothing to do")


def totals_by_key(out, workers):
    numbers = begin(out / "_work/t", buckets=Buckets("key", 3))
    totals = begin(out / "t", carry=[numbers])

    def count(start, tally):
        tally.filter("odd", 5)
        return rows(*range(start, start + 10, 2))

    def add(bucket, tally):
        sums = numbers.table().read_bucket(bucket).group_by("key").aggregate([("n", "sum")])
        return sums.rename_columns({"n_sum": "n"}).sort_by("key")

    with pipeline(Runner(workers=workers), str(out)) as p:
        (
            p
            | Start()
            | BuildTable(numbers, range(0, 50, 10), count)
            | BuildTable(totals, lambda: range(numbers.table().manifest.buckets.count), add)
        )
    return totals.table()


def test_one_and_two_workers_give_the_same_table(tmp_path):
    one, two = totals_by_key(tmp_path / "1", workers=1), totals_by_key(tmp_path / "2", workers=2)
    assert one.manifest == two.manifest
    assert sum(row["n"] for row in one.rows()) == sum(range(0, 50, 2))
    assert one.manifest.counts.filtered == {"odd": 25}


def test_parts_are_dealt_evenly_to_the_workers(tmp_path):
    drafts = {count: begin(tmp_path / str(count)) for count in (4, 7, 16)}
    with pipeline(Runner(workers=2), str(tmp_path)) as p:
        signal = p | Start()
        for count, draft in drafts.items():
            signal |= BuildTable(draft, range(count), lambda part, tally: rows(os.getpid()))
    for count, draft in drafts.items():
        shares = Counter(row["n"] for row in draft.table().rows())
        assert sorted(shares.values()) == [count // 2, count - count // 2]


def test_tables_side_by_side_are_made_by_different_workers(tmp_path):
    drafts = [begin(tmp_path / name) for name in "ab"]
    builds = [BuildTable(draft, [0], lambda part, tally: rows(os.getpid())) for draft in drafts]
    with pipeline(Runner(workers=2), str(tmp_path)) as p:
        p | Start() | SideBySide(*builds)
    assert len({row["n"] for draft in drafts for row in draft.table().rows()}) == 2


def test_a_failed_job_resumes_without_making_a_part_again(tmp_path):
    draft = begin(tmp_path / "t")

    def run(make):
        with pipeline(Runner(workers=1), str(tmp_path)) as p:
            p | Start() | BuildTable(draft, range(4), make)

    def fail_at_two(part, tally):
        if part == 2:
            raise UsageError("stop")
        return rows(part)

    with pytest.raises(UsageError):
        run(fail_at_two)
    run(lambda part, tally: rows(part + 100))
    assert list(draft.table().rows()) == rows(0, 1, 102, 103)


@pytest.mark.parametrize("workers", [1, 2])
def test_the_signal_passes_steps_with_no_work_and_keeps_their_order(tmp_path, workers):
    publish(tmp_path / "finished", rows(1))
    first, finished, empty = (begin(tmp_path / name) for name in ["first", "finished", "empty"])

    def record():
        with (tmp_path / "log").open("a") as log:
            print(first.finished, empty.finished, file=log)

    with pipeline(Runner(workers=workers), str(tmp_path)) as p:
        (
            p
            | Start()
            | Then(record)
            | BuildTable(first, range(3), lambda part, tally: rows(part))
            | BuildTable(finished, never, never)
            | Then(record)
            | BuildTable(empty, [], never)
            | Then(record)
        )
    assert (tmp_path / "log").read_text().splitlines() == ["False False", "True False", "True True"]


def test_any_steps_fit_between_the_halves(tmp_path):
    draft, parts = begin(tmp_path / "t"), [1, 2, 3]
    with pipeline(Runner(workers=1), str(tmp_path)) as p:
        (
            p
            | Start()
            | PendingParts(draft, parts)
            | beam.MapTuple(lambda name, n: (name, n * n))
            | beam.Reshuffle()
            | "Write" >> beam.MapTuple(lambda name, n: draft.write(name, rows(n), Tally()))
            | Publish(draft, parts)
        )
    assert list(draft.table().rows()) == rows(1, 4, 9)
