import os
import socket
import time
import warnings

import pytest
from huggingface_hub import constants
from huggingface_hub.utils import close_session

from harness.data.hub import card, layout
from tests.data.hub import samples
from tests.data.hub.server import WRITE_TOKEN, Hub


@pytest.fixture(autouse=True, scope="module")
def own_session():
    """The client's shared session keeps the proxies that were set when it was opened."""
    close_session()
    yield
    close_session()


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A Hub of the test's own, which is the only address that this process or its children are given."""
    server, home = Hub(), tmp_path / "hf"
    for name in list(os.environ):
        if name.upper().startswith(("HF_", "HUGGING", "TRANSFORMERS_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    settings = {
        "HARNESS_CACHE": tmp_path / "cache",
        "HF_ENDPOINT": server.url,
        "HF_HOME": home,
        "HF_TOKEN": WRITE_TOKEN,
        "HF_HUB_DISABLE_TELEMETRY": 1,
        "HF_XET_TELEMETRY_ENABLED": "false",
        "HF_UPDATE_DOWNLOAD_COUNTS": 0,
        "NO_PROXY": "*",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    # The client read its environment when it was imported.
    loaded = {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_STORED_TOKENS_PATH": str(home / "stored_tokens"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_XET": True,
    }
    for name, value in loaded.items():
        monkeypatch.setattr(constants, name, value)
    look_up = socket.getaddrinfo

    def only_the_server(host, port, *rest, **options):
        if (host, port) != server.server_address:
            pytest.fail(f"The client asked for {host}:{port}.")
        return look_up(host, port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the client's retries
    monkeypatch.setattr(layout, "SHARD_BYTES", len(samples.jpeg(0)) * 5 // 2)
    monkeypatch.chdir(tmp_path)
    warnings.filterwarnings("ignore", "Use 'content=", DeprecationWarning)  # the client's own way of uploading
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def cards(tmp_path, monkeypatch):
    folder = tmp_path / "datasets_cards"
    folder.mkdir()
    (folder / "tiny.md").write_text(samples.CARD)
    (folder / "tiny.jpg").write_bytes(samples.jpeg(99))
    monkeypatch.setattr(card, "shipped", tmp_path.joinpath)
    return folder


@pytest.fixture
def tiny(tmp_path):
    return samples.build(tmp_path / "tiny")


@pytest.fixture
def published(hub, tiny):
    """The server's repository, after a push of `tiny`."""
    samples.push(tiny)
    hub.calls.clear()
    return hub.repos[samples.REPO]
