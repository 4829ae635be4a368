"""whybeam's log lines: plain, on stderr, and with few of its libraries' among them."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

LOGGERS = ("whybeam", "pipelines")
# Their warnings are the only word of a remote job that waits for a quota, or retries a request.
_REMOTE_RUNNERS = (
    "apache_beam.internal.gcp",
    "apache_beam.runners.dataflow",
    "apache_beam.runners.portability.portable_runner",
    "apache_beam.utils.retry",
)

_QUIET_LIBRARIES = {
    "GRPC_VERBOSITY": "NONE",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
}


class _Stderr(logging.Handler):
    """Looks up `sys.stderr` each time, because a live display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr, flush=True)


@contextmanager
def logs_on_stderr() -> Iterator[None]:
    """For the command line. A program that calls the jobs sets up logging as it likes."""
    for name, value in _QUIET_LIBRARIES.items():
        os.environ.setdefault(name, value)
    ours = _Stderr()
    levels = {
        logger: logger.level for logger in map(logging.getLogger, (*LOGGERS, *_REMOTE_RUNNERS))
    }
    # Beam gives a root logger that has no handler one of its own, and logs to it on import.
    silence = logging.NullHandler()
    logging.root.addHandler(silence)
    for logger in levels:
        logger.addHandler(ours)
        logger.setLevel(logging.INFO if logger.name in LOGGERS else logging.WARNING)
        logger.propagate = False
    try:
        yield
    finally:
        logging.root.removeHandler(silence)
        for logger, level in levels.items():
            logger.removeHandler(ours)
            logger.setLevel(level)
            logger.propagate = True
