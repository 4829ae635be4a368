"""Real engines give the local runner's rows. `make test-runners` fetches them, and runs these."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.small_nights import SmallNights, tables

pytestmark = pytest.mark.runners

LOCAL = ["--workers=1"]
LIMIT_SECONDS = 1800


@pytest.fixture(scope="module")
def engines():
    # Prism has no flag for the address that it listens on.
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Use `make test-runners`."
    folder = Path(os.environ["WHYBEAM_ENGINES"])
    return {
        "flink": ["--runner-config=flink", f"--flink_job_server_jar={folder}/flink/job-server.jar"],
        "prism": ["--runner-config=prism", f"--prism_location={folder}/prism"],
    }


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return SmallNights.unpack(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="module")
def shards(sample, backbone):
    def command(out):
        return [*sample.shards(out), f"--backbone={backbone}", "--shard-sentences=100"]

    return command


@pytest.fixture(scope="module")
def local_shards(shards, tmp_path_factory):
    run([*shards(out := tmp_path_factory.mktemp("shards")), *LOCAL])
    found = tables(out)
    assert found["stages"]
    return found


@pytest.fixture(scope="module")
def local_nights(sample, tmp_path_factory):
    found = two_nights(sample, tmp_path_factory.mktemp("nights"), LOCAL)
    assert all(night["explanations"] for night in found)
    return found


def run(command, meanwhile=lambda job: None):
    with subprocess.Popen(command, start_new_session=True) as job:
        try:
            meanwhile(job)
            assert job.wait(LIMIT_SECONDS) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)


def two_nights(sample, out, flags):
    for day in (1, 2):
        run([*sample.backfill(day, out), *flags])
    return [tables(out / f"dt=2025-01-0{day}") for day in (1, 2)]


@pytest.mark.parametrize("engine", ["flink", "prism"])
def test_shards(engines, engine, shards, local_shards, tmp_path):
    run([*shards(tmp_path), *engines[engine]])
    assert tables(tmp_path) == local_shards


@pytest.mark.parametrize("engine", ["flink", "prism"])
def test_two_nights(engines, engine, sample, local_nights, tmp_path):
    assert two_nights(sample, tmp_path, engines[engine]) == local_nights


def workers_of(job):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            ours = os.getsid(int(process.name)) == job.pid
            if ours and b"sdk_worker" in (process / "cmdline").read_bytes():
                yield int(process.name)


def test_flink_survives_a_worker_that_is_killed_midway(engines, sample, local_nights, tmp_path):
    def kill_a_worker(job):
        # The launcher writes no rows, so by then a worker has.
        while not any(tmp_path.glob("_work/**/*.receipt")):
            assert job.poll() is None, "The job ended before a worker could be killed."
            time.sleep(0.05)
        os.kill(next(workers_of(job)), signal.SIGKILL)

    run([*sample.backfill(1, tmp_path), *engines["flink"]], kill_a_worker)
    assert tables(tmp_path / "dt=2025-01-01") == local_nights[0]
