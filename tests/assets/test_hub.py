import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import fsspec
import huggingface_hub
import pytest

from pipelines.assets import hub_model
from pipelines.errors import UsageError, WhybeamError

MODEL_FILES = {"config.json", "model.safetensors", "tokenizer.json"}


@pytest.fixture
def hub(monkeypatch):
    """Stands in for Hugging Face: it notes each request, and answers with `status`."""

    class Hub(BaseHTTPRequestHandler):
        status = 404
        requests = 0

        def do_GET(self):
            Hub.requests += 1
            self.send_error(Hub.status)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", endpoint)
        yield Hub
        server.shutdown()


@pytest.fixture(scope="module")
def minilm():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    return name, hub_model(name)


def test_a_cached_model_costs_no_request(minilm, hub):
    name, folder = minilm
    assert hub_model(name) == folder
    assert {path.name for path in Path(folder).iterdir()} >= MODEL_FILES
    assert hub.requests == 0


def test_an_unknown_name_gets_the_mend(hub):
    with pytest.raises(UsageError, match=r"nobody/nothing is neither.*Give a Hugging Face name"):
        hub_model("nobody/nothing")
    assert hub.requests > 0


def test_an_outage_is_not_the_users_mistake(hub):
    hub.status = 500
    with pytest.raises(WhybeamError, match="Check the network") as raised:
        hub_model("nobody/nothing")
    assert raised.value.exit_code == 1


def test_a_missing_folder_is_not_looked_up(tmp_path, hub):
    with pytest.raises(UsageError, match="no model folder"):
        hub_model(str(tmp_path / "absent"))
    assert hub.requests == 0


@pytest.mark.parametrize(
    ("absent", "message"),
    [("config.json", "config"), ("model.safetensors", "safetensors"), ("tokenizer.json", "token")],
)
def test_a_local_folder_is_used_in_place_once_complete(tmp_path, absent, message):
    for name in MODEL_FILES - {absent}:
        (tmp_path / name).touch()
    with pytest.raises(UsageError, match=f"has no {message}"):
        hub_model(str(tmp_path))
    (tmp_path / absent).touch()
    assert hub_model(str(tmp_path)) == str(tmp_path)


def test_a_remote_folder_is_copied_without_pickles_and_again_when_changed(tmp_path, monkeypatch):
    monkeypatch.setenv("WHYBEAM_CACHE", str(tmp_path))
    storage, url = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    for name in (*MODEL_FILES, "pytorch_model.bin"):
        storage.pipe(f"{url}/{name}", b"old")
    first = hub_model(url)
    assert {path.name for path in Path(first).iterdir()} == MODEL_FILES
    assert hub_model(url) == first
    storage.pipe(f"{url}/model.safetensors", b"newer")
    assert Path(hub_model(url), "model.safetensors").read_bytes() == b"newer"
