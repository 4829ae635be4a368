"""A worker process of a local run: Beam's in-memory worker, driven by `processes.py`."""

import faulthandler
import logging
import logging.handlers
import os
import signal
import sys
import threading
import traceback
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

from apache_beam.internal import pickler
from apache_beam.options.value_provider import RuntimeValueProvider
from apache_beam.portability.api import beam_fn_api_pb2 as fn_api
from apache_beam.runners.portability.fn_api_runner.worker_handlers import EmbeddedWorkerHandler
from apache_beam.runners.worker.sdk_worker import _Future

from pipelines.garbage import collect_less_often
from pipelines.logs import LOGGERS
from pipelines.runner import wire
from pipelines.runner.failures import original


class _Launcher:
    """The launcher, as Beam's state handler (which holds side inputs) and as a queue of logs."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.RLock()

    def send(self, *message: Any) -> None:
        with self._lock:
            self._connection.send(message)

    def put_nowait(self, record: logging.LogRecord) -> None:
        self.send("log", record)

    def get_raw(self, state_key: fn_api.StateKey, continuation_token: bytes | None = None) -> Any:
        return self._call("get_raw", state_key, continuation_token)

    def append_raw(self, state_key: fn_api.StateKey, data: bytes) -> _Future:
        return _Future().set(self._call("append_raw", state_key, data))

    def clear(self, state_key: fn_api.StateKey) -> _Future:
        return _Future().set(self._call("clear", state_key))

    def process_instruction_id(self, bundle_id: str) -> AbstractContextManager[None]:
        return nullcontext()

    def done(self) -> None:
        pass

    def _call(self, method: str, state_key: fn_api.StateKey, *args: Any) -> Any:
        with self._lock:
            self.send("state", method, state_key.SerializeToString(), *args)
            return self._connection.recv()


def serve(connection: Connection) -> None:
    """Runs instructions until the launcher hangs up."""
    launcher: Any = _Launcher(connection)
    for name in LOGGERS:
        logger = logging.getLogger(name)
        logger.addHandler(logging.handlers.QueueHandler(launcher))
        logger.setLevel(logging.INFO)
        logger.propagate = False
    logging.getLogger("apache_beam").setLevel(logging.ERROR)
    RuntimeValueProvider.set_runtime_options({})

    manager: Any = SimpleNamespace(_process_bundle_descriptors={})
    beam_worker: Any = EmbeddedWorkerHandler(None, launcher, None, manager)  # type: ignore[arg-type]
    with suppress(EOFError):
        while True:
            encoded, encoded_stage, inputs = connection.recv()
            if encoded_stage:
                stage = fn_api.ProcessBundleDescriptor.FromString(encoded_stage)
                manager._process_bundle_descriptors[stage.id] = stage
            wire.put(beam_worker.data_conn.inverse(), inputs)
            request = fn_api.InstructionRequest.FromString(encoded)
            try:
                response = beam_worker.push(request).get()
            except Exception as error:
                launcher.send("error", _pickled(original(error)))
            else:
                outputs = wire.take(beam_worker.data_conn, request.instruction_id)
                launcher.send("done", response.SerializeToString(), outputs)
    beam_worker.stop_worker()


def _pickled(error: BaseException) -> bytes:
    """Pickling drops a traceback, so it travels as a note."""
    note = "In a worker process:\n" + "".join(traceback.format_exception(error)).rstrip()
    try:
        error.add_note(note)
        pickled = pickler.dumps(error)
        pickler.loads(pickled)
    except Exception:
        return pickler.dumps(RuntimeError(note))
    return pickled


def _exit_with_launcher() -> None:
    """The launcher holds our stdin open and never writes. However it dies, the read returns."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the launcher ends its workers.
    faulthandler.enable()
    collect_less_often()
    threading.Thread(target=_exit_with_launcher, daemon=True).start()
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)
    serve(Connection(descriptor))
    sys.stdout.flush()
    os._exit(0)  # Unloading torch and Beam in order would take a second.
