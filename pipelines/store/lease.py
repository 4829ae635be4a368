"""A lease on an output folder, which needs only one thing of the storage: to create a file once.

Leases are numbered files, and the highest is the one that counts. A run takes over by creating the
next number, so of two that try, one fails, and the former holder can always tell that it has lost.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pipelines.errors import LockedError
from pipelines.store import files

_ELSEWHERE = "a remote runner"


@dataclass(frozen=True)
class Lease:
    folder: str
    number: int
    seconds: float
    holder: dict[str, Any]

    def confirm(self) -> None:
        """Renews it. One that has run out is still good for as long as nobody has taken over."""
        self._write(time.time() + self.seconds)
        if max(_numbers(self.folder)) != self.number:
            raise LockedError(
                f"This run has lost its lease in {self.folder} to another, and publishes nothing. "
                "If it was only slow, raise --lease-seconds."
            )

    def release(self) -> None:
        self._write(0)

    def leave(self) -> None:
        """Leaves it to run out, for a job that goes on elsewhere after this process has ended."""
        self.holder["host"] = _ELSEWHERE
        self.confirm()

    def _write(self, expires: float) -> None:
        files.write_json(self._path, {**self.holder, "expires": expires})

    @property
    def _path(self) -> str:
        return files.join(self.folder, str(self.number))


@contextmanager
def leased(out: str, seconds: float) -> Iterator[Lease]:
    """Holds the lease, and renews it, while the block runs."""
    lease, done = _acquire(files.join(files.absolute(out), "_lease"), seconds), threading.Event()

    def renew() -> None:
        while not done.wait(seconds / 4):
            with suppress(OSError, LockedError):  # Publishing asks again.
                lease.confirm()

    renewer = threading.Thread(target=renew, name="lease", daemon=True)
    renewer.start()
    try:
        lease.confirm()
        for number in filter(lease.number.__gt__, _numbers(lease.folder)):
            files.remove(files.join(lease.folder, str(number)))
        yield lease
    finally:
        done.set()
        renewer.join()
        with suppress(OSError):  # Then it runs out.
            if lease.holder["host"] != _ELSEWHERE:
                lease.release()


def _acquire(folder: str, seconds: float) -> Lease:
    taken = _numbers(folder)
    holder = {"host": socket.gethostname(), "pid": os.getpid()}
    lease = Lease(folder, max(taken, default=0) + 1, seconds, holder)
    try:
        other = files.read_json(files.join(folder, str(max(taken)))) if taken else None
        if other and (left := other["expires"] - time.time()) > 0 and not _has_died(other):
            raise LockedError(
                f"Another run, process {other['pid']} on {other['host']}, holds {folder}. Wait for "
                f"it to end. If it has died, its lease runs out in {left:.0f} s."
            )
        files.create_once(
            lease._path, json.dumps(holder | {"expires": time.time() + seconds}).encode()
        )
    except (FileExistsError, FileNotFoundError):
        raise LockedError(f"Another run has just taken {folder}. Wait for it to end.") from None
    return lease


def _numbers(folder: str) -> list[int]:
    return [int(name) for name in files.names(folder) if name.isdigit()]


def _has_died(holder: dict[str, Any]) -> bool:
    """Known only of a process on this host."""
    if holder["host"] == socket.gethostname() and os.name == "posix":
        try:
            os.kill(holder["pid"], 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False
