"""A backfill's output: a snapshot for each night, `LATEST`, and what is carried between nights.

A night is built in `_work`. Writing `_commit.json` decides it. Every step after that can be
repeated, and whichever run comes next completes them before it does anything else.
"""

import re
from dataclasses import dataclass
from typing import Any

from pipelines.store import files
from pipelines.store.lease import Lease
from pipelines.store.manifest import MANIFEST

SUMMARY = "summary.json"
_NIGHT = re.compile(r"dt=(\d{4}-\d\d-\d\d)")


@dataclass(frozen=True)
class Nights:
    out: str

    def snapshot(self, date: str) -> str:
        return self._path(f"dt={date}")

    def work(self, fingerprint: str) -> str:
        """Holds `snapshot` and `state` as they will be published, and scratch tables."""
        return self._path("_work", fingerprint)

    @property
    def state(self) -> str:
        return self._path("_state")

    def dates(self) -> list[str]:
        """Of the published nights, the earliest first."""
        found = filter(None, map(_NIGHT.fullmatch, files.names(self.out)))
        return [night[1] for night in found if self.summary(night[1])]

    def summary(self, date: str) -> dict[str, Any] | None:
        path = files.join(self.snapshot(date), SUMMARY)
        return files.read_json(path) if files.exists(path) else None

    def publish(self, lease: Lease, *, date: str, fingerprint: str, keep: int | None) -> None:
        lease.confirm()
        newest = date >= max(self.dates(), default=date)
        decided = {"date": date, "fingerprint": fingerprint, "keep": keep, "newest": newest}
        files.write_json(self._path("_commit.json"), decided)
        self.settle(lease)

    def settle(self, lease: Lease) -> None:
        """Completes the commit that has been decided, if there is one."""
        if not files.exists(path := self._path("_commit.json")):
            return
        commit = files.read_json(path)
        date, work = commit["date"], self.work(commit["fingerprint"])
        if files.exists(staged := files.join(work, "snapshot")):
            lease.confirm()
            if self._latest() == f"dt={date}":
                files.remove(self._path("LATEST"))
            self._replace(self.snapshot(date), staged)
        lease.confirm()
        files.write_bytes(self._path("LATEST"), f"dt={max(self.dates())}\n".encode())
        # An earlier date's input could bring back reviews that have since been deleted.
        if commit["newest"] and files.exists(state := files.join(work, "state")):
            self._replace(self.state, state)
        self.prune(lease, commit["keep"], sparing=date)
        files.remove(path)
        self.clean()

    def prune(self, lease: Lease, keep: int | None, *, sparing: str) -> None:
        kept = self.dates()[-keep:] if keep else None
        for night in filter(None, map(_NIGHT.fullmatch, files.names(self.out))):
            if kept and night[1] < kept[0] and night[1] != sparing:
                lease.confirm()
                self._discard(self.snapshot(night[1]))

    def clean(self) -> None:
        files.remove(self._path("_work"))

    def _replace(self, target: str, source: str) -> None:
        self._discard(target)
        if files.is_local(target):
            files.rename(source, target)
            return
        # An object store has no rename. What vouches for the rest comes last.
        for name in sorted(files.below(source), key=_vouches):
            files.link(files.join(source, name), files.join(target, name))

    def _discard(self, folder: str) -> None:
        if not files.exists(folder):
            return
        if files.is_local(folder):
            files.remove(trash := self._path("_work", "trash"))
            files.rename(folder, trash)
            return
        for name in sorted(files.below(folder), key=_vouches, reverse=True):
            files.remove(files.join(folder, name))

    def _latest(self) -> str | None:
        path = self._path("LATEST")
        return files.read_bytes(path).decode().strip() if files.exists(path) else None

    def _path(self, *names: str) -> str:
        return files.join(self.out, *names)


def _vouches(name: str) -> tuple[bool, bool]:
    return name == SUMMARY, name.endswith(MANIFEST)
