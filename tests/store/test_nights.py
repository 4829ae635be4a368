import itertools
from contextlib import suppress

import pytest

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.lease import leased
from pipelines.store.nights import Nights


class Killed(BaseException):
    pass


def summary(content, version=1):
    return {"format_version": version, "fingerprint": content}


def publish(nights, date, content):
    for name in ("snapshot/table/part", "snapshot/summary.json", "state/part"):
        files.write_json(f"{nights.work(content)}/{name}", summary(content))
    with leased(nights.out, 60) as lease:
        nights.publish(lease, date=date, fingerprint=content, keep=1)


@pytest.mark.parametrize("date", ["2025-01-01", "2025-01-02"])
def test_a_commit_killed_at_any_step_is_all_or_nothing(root, date, monkeypatch):
    for last in itertools.count():
        nights, steps = Nights(f"{root}/{last}"), itertools.count()
        publish(nights, "2025-01-01", "old")

        def mortal(function, last=last, steps=steps):
            def step(*args):
                if next(steps) >= last:
                    raise Killed
                return function(*args)

            return step

        with monkeypatch.context() as patch, suppress(Killed):
            for name in ("remove", "rename", "link"):
                patch.setattr(files, name, mortal(getattr(files, name)))
            publish(nights, date, "new")
            break

        # Only while its own night is replaced is there no LATEST.
        if files.exists(latest := f"{nights.out}/LATEST") or date != "2025-01-01":
            night = files.read_bytes(latest).decode().strip()
            assert files.read_json(f"{nights.out}/{night}/table/part") == nights.summary(night[3:])
        with leased(nights.out, 60) as lease:
            if nights.holds(date, "new"):  # Then its files are never touched again.
                files.write_json(f"{nights.snapshot(date)}/untouched", True)
            untouched = files.names(nights.snapshot(date))
            nights.settle(lease)
            assert ("untouched" in untouched) == ("untouched" in files.names(nights.snapshot(date)))
        [night] = nights.dates()
        assert files.read_bytes(latest).decode() == f"dt={night}\n"
        assert files.read_json(f"{nights.state}/part") == nights.summary(night)
    assert last > 5
    assert (nights.dates(), nights.summary(date)) == ([date], summary("new"))


def test_a_commit_whose_work_was_deleted_is_dropped(root):
    commit = {"date": "2025-01-01", "fingerprint": "gone", "keep": 1, "carry_state": True}
    files.write_json(f"{root}/_commit.json", commit)
    with leased(root, 60) as lease:
        Nights(root).settle(lease)
    assert files.names(root) == ["_lease"]


@pytest.mark.parametrize(
    ("stored", "message"), [(summary("a", 2), "Upgrade whybeam"), ([], "damaged"), ({}, "damaged")]
)
def test_a_summary_of_a_later_release_or_of_no_release_is_refused(root, stored, message):
    files.write_json(f"{root}/dt=2025-01-01/summary.json", stored)
    with pytest.raises(UsageError, match=message):
        Nights(root).dates()
