import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.assets.cache import cached
from pipelines.errors import WhybeamError


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WHYBEAM_CACHE", str(tmp_path))


def write_data(scratch):
    (scratch / "data").write_text("whole")
    return scratch


def test_workers_that_ask_at_once_share_one_fetch(tmp_path):
    start, fetches = threading.Barrier(4), []

    def fetch(scratch):
        fetches.append(scratch)
        return write_data(scratch)

    def ask(_):
        start.wait()
        return (cached("asset", fetch) / "data").read_text()

    with ThreadPoolExecutor(4) as workers:
        assert list(workers.map(ask, range(4))) == ["whole"] * 4
    assert len(fetches) == 1


def test_a_failed_fetch_leaves_nothing(tmp_path):
    def fail(scratch):
        write_data(scratch)
        raise WhybeamError("cut off")

    with pytest.raises(WhybeamError, match="cut off"):
        cached("asset", fail)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_the_remains_of_a_killed_fetch_are_dropped(tmp_path):
    (tmp_path / ".asset.partial").mkdir()
    (tmp_path / ".asset.partial/half").touch()
    assert [path.name for path in cached("asset", write_data).iterdir()] == ["data"]


def test_an_unusable_cache_names_the_setting(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WHYBEAM_CACHE", str(tmp_path / "file"))
    with pytest.raises(WhybeamError, match="Set WHYBEAM_CACHE"):
        cached("asset", write_data)
