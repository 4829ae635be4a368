import uuid

import pytest

from pipelines.store import files


@pytest.fixture(params=["local", "remote"])
def root(request, tmp_path):
    """An empty folder. The local one has a name that would be a glob."""
    path = f"{tmp_path}/out [1]" if request.param == "local" else f"memory://{uuid.uuid4().hex}"
    yield path
    files.remove(path)
