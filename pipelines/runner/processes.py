"""Worker processes for Beam's local runner: the launcher's side. `worker.py` is the other.

Beam's own `multi_processing` mode listens on every network interface without authentication, and
waits for ever when a worker dies. So Beam's in-memory worker runs in a child process instead, and
talks over a socket pair: no port is opened, and a death is an end of file.
"""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
from multiprocessing import Pipe
from typing import Any

from apache_beam.internal import pickler
from apache_beam.portability import python_urns
from apache_beam.portability.api import beam_fn_api_pb2 as fn_api
from apache_beam.runners.portability.fn_api_runner import worker_handlers as handlers
from apache_beam.transforms import environments

from pipelines.errors import WhybeamError
from pipelines.runner import wire

THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_EXIT_SECONDS = 30


class WorkerDiedError(WhybeamError):
    """A worker process ended without answering."""


class WorkerProcesses(environments.EmbeddedPythonEnvironment):
    """Beam's in-memory environment, the only one without servers, marked by a payload."""

    def __init__(self, threads: int) -> None:
        super().__init__(capabilities=environments.python_sdk_capabilities(), artifacts=())
        self.threads = threads

    def to_runner_api_parameter(self, context: Any) -> tuple[str, Any]:
        return python_urns.EMBEDDED_PYTHON, str(self.threads).encode()


class _Process(handlers.EmbeddedWorkerHandler):
    """Sends each instruction to a child, with its data, and serves the child until it answers."""

    data_conn: Any

    def __init__(self, threads: int, state: Any, provision_info: Any, manager: Any) -> None:
        super().__init__(None, state, provision_info, manager)
        self._threads = threads
        self._manager = manager
        self._stages_sent: set[str] = set()
        self._busy = threading.Lock()
        self._failure: BaseException | None = None

    def start_worker(self) -> None:
        self._connection, theirs = Pipe()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop_worker)
        limits = dict.fromkeys(THREAD_LIMITS, str(self._threads))
        # With the launcher's module path, whatever the launcher imported can be unpickled.
        modules = os.pathsep.join(map(os.path.abspath, sys.path))
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "pipelines.runner.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stderr=self._stderr,
                env={**limits, **os.environ, "PYTHONPATH": modules},
            )

    def push(self, request: fn_api.InstructionRequest) -> handlers.ControlFuture:
        with self._busy:
            try:
                return handlers.ControlFuture(request.instruction_id, self._ask(request))
            except BaseException as error:
                # The runner would wait for the other workers' bundles before it looked at this one.
                for worker in list(self._manager._workers_by_id.values()):
                    if isinstance(worker, _Process):
                        worker._abort(error)
                raise

    def stop_worker(self) -> None:
        try:
            if self._busy.locked():  # Only an interrupted run is stopped while it works.
                self._abort(WhybeamError("The job was interrupted."))
            with self._busy:
                self._connection.close()
            self._child.wait(_EXIT_SECONDS)
        finally:
            self._child.kill()
            self._child.communicate()
            self._stderr.close()

    def _ask(self, request: fn_api.InstructionRequest) -> fn_api.InstructionResponse:
        stage_id = request.process_bundle.process_bundle_descriptor_id
        stage = b""
        if stage_id and stage_id not in self._stages_sent:
            stage = self._manager._process_bundle_descriptors[stage_id].SerializeToString()
            self._stages_sent.add(stage_id)
        inputs = wire.take(self.data_conn.inverse(), request.instruction_id)
        try:
            self._connection.send((request.SerializeToString(), stage, inputs))
            kind, *message = self._serve()
        except (EOFError, OSError):
            raise self._failure or self._death() from None
        if kind == "error":
            raise pickler.loads(message[0])
        response, outputs = message
        wire.put(self.data_conn, outputs)
        return fn_api.InstructionResponse.FromString(response)

    def _serve(self) -> tuple[Any, ...]:
        """Handles the child's log records and state requests, and returns its answer."""
        while True:
            match self._connection.recv():
                case ("log", record):
                    logger = logging.getLogger(record.name)
                    if logger.isEnabledFor(record.levelno):
                        logger.handle(record)
                case ("state", method, key, *args):
                    result = getattr(self.state, method)(fn_api.StateKey.FromString(key), *args)
                    self._connection.send(result if method == "get_raw" else None)
                case answer:
                    return answer

    def _abort(self, failure: BaseException) -> None:
        self._failure = self._failure or failure
        self._child.kill()

    def _death(self) -> WhybeamError:
        code = self._child.wait()
        cause = f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
        message = f"A worker process {cause}."
        if code == -signal.SIGKILL:
            message += " The usual cause is too little memory: try fewer --workers."
        else:
            self._stderr.seek(0)
            last = self._stderr.read().decode(errors="replace").splitlines()[-10:]
            message += "".join(f"\n  {line}" for line in last)
        return WorkerDiedError(message)


@handlers.WorkerHandler.register_environment(python_urns.EMBEDDED_PYTHON, bytes)
def _handler(threads: bytes, *context: Any) -> handlers.WorkerHandler:
    """Any other pipeline in this process has no payload, and gets Beam's handler as before."""
    if threads:
        return _Process(int(threads), *context)
    return handlers.EmbeddedWorkerHandler(None, *context)
