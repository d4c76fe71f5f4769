import os
import sys

import pytest
from storage.servers import Bucket, Proxy, keys_for, minio


@pytest.fixture(scope="session")
def store_port(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as port:
        yield port


@pytest.fixture
def proxy(store_port, tmp_path, monkeypatch):
    """The command and the package reach the store through it."""
    server = Proxy(store_port)
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "AZURE_"))]:
        monkeypatch.delenv(name)
    for name, value in keys_for(server.endpoint).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("TOKENMILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    yield server
    server.stop()


@pytest.fixture
def bucket(store_port, proxy):
    return Bucket(store_port)
