"""A backfill's output: a snapshot for each night, `LATEST`, and what is carried between nights.

A night is built in `_work`. Writing `_commit.json` decides it. Every step after that can be
repeated, and whichever run comes next completes them before it does anything else.
"""

import re
from dataclasses import dataclass
from typing import Any

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.lease import Lease
from pipelines.store.manifest import MANIFEST
from pipelines.store.versions import require_known

SUMMARY = "summary.json"
SUMMARY_FORMAT_VERSION = 1
# In a night's work: the folders that become its snapshot, and the state for the next night.
SNAPSHOT, STATE = "snapshot", "state"
_NIGHT = re.compile(r"dt=(\d{4}-\d\d-\d\d)")


@dataclass(frozen=True)
class Nights:
    out: str

    def snapshot(self, date: str) -> str:
        return self._path(f"dt={date}")

    def work(self, fingerprint: str) -> str:
        return self._path("_work", fingerprint)

    def staged(self, fingerprint: str) -> str:
        return files.join(self.work(fingerprint), SNAPSHOT)

    @property
    def state(self) -> str:
        return self._path("_state")

    def dates(self) -> list[str]:
        """Of the published nights, the earliest first."""
        found = filter(None, map(_NIGHT.fullmatch, files.names(self.out)))
        return [night[1] for night in found if self.summary(night[1])]

    def summary(self, date: str) -> dict[str, Any] | None:
        path = files.join(self.snapshot(date), SUMMARY)
        try:
            summary = files.read_json(path)
            require_known(path, "summary", summary["format_version"], SUMMARY_FORMAT_VERSION)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, KeyError, TypeError):
            raise UsageError(f"{path} is damaged. Remove that night's folder.") from None
        return summary

    def holds(self, date: str, fingerprint: str) -> bool:
        return (self.summary(date) or {}).get("fingerprint") == fingerprint

    def publish(self, lease: Lease, *, date: str, fingerprint: str, keep: int | None) -> None:
        lease.confirm()
        # An earlier date's input could bring back reviews that have since been deleted.
        newest = date >= max(self.dates(), default=date)
        decided = {"date": date, "fingerprint": fingerprint, "keep": keep, "carry_state": newest}
        files.write_json(self._path("_commit.json"), decided)
        self.settle(lease)

    def settle(self, lease: Lease) -> None:
        """Completes the commit that has been decided, if there is one."""
        if not files.exists(path := self._path("_commit.json")):
            return
        commit = files.read_json(path)
        date, work = commit["date"], self.work(commit["fingerprint"])
        staged = self.staged(commit["fingerprint"])
        if not self.holds(date, commit["fingerprint"]) and files.exists(
            files.join(staged, SUMMARY)
        ):
            lease.confirm()
            if self._latest() == f"dt={date}":
                files.remove(self._path("LATEST"))
            self._replace(self.snapshot(date), staged)
        if commit["carry_state"]:
            self.point(lease)
            if files.exists(state := files.join(work, STATE)):
                self._replace(self.state, state)
            # From here on `_work` may be half gone, and nothing more is taken from it.
            files.write_json(path, commit | {"carry_state": False})
        self.tidy(lease, commit["keep"], sparing=date)
        lease.confirm()
        files.remove(path)

    def point(self, lease: Lease) -> None:
        lease.confirm()
        if dates := self.dates():
            files.write_bytes(self._path("LATEST"), f"dt={dates[-1]}\n".encode())

    def tidy(self, lease: Lease, keep: int | None, *, sparing: str) -> None:
        """Leaves LATEST right, no more nights than are wanted, and no work."""
        self.point(lease)
        kept = self.dates()[-keep:] if keep else None
        for night in filter(None, map(_NIGHT.fullmatch, files.names(self.out))):
            if kept and night[1] < kept[0] and night[1] != sparing:
                lease.confirm()
                self._discard(self.snapshot(night[1]))
        lease.confirm()
        # Manifests go first, so that what a kill leaves is made again and not taken for whole.
        work = self._path("_work")
        for name in filter(lambda name: any(_vouches(name)), files.below(work)):
            files.remove(files.join(work, name))
        files.remove(work)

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
    return name.endswith(SUMMARY), name.endswith(MANIFEST)
