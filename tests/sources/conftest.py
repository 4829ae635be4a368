import pytest

from tests.sources.reading import ROWS, as_jsonl, read


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def clean_records(save):
    return read(save("clean/reviews.jsonl", as_jsonl(ROWS))).records


@pytest.fixture
def small_splits(monkeypatch):
    monkeypatch.setattr("pipelines.sources.source.SPLIT_BYTES", 1000)
