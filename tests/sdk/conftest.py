"""These tests share one daemon and one project, so each tells its conversations by a word of its own."""

import uuid
from unittest.mock import patch

import pytest

from sidecar.client import autostart, system
from tests.helpers import Repo, is_alive
from tests.sdk.mock_provider import serving
from tests.sdk.shop import RULE, Shop


@pytest.fixture(scope="session")
def shared_shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    made = Shop(folder / "home", folder / "shop", {})
    yield made
    made.client.close()
    with patch.object(system, "is_listed", is_alive):
        autostart.stop(made.home)


@pytest.fixture
def shop(isolated, shared_shop, monkeypatch):
    """It is filled here, since the daemon must start in an isolated environment."""
    monkeypatch.setenv("SIDECAR_HOME", shared_shop.home.path)
    if not shared_shop.folder.exists():
        Repo.init(shared_shop.folder).commit("Open the shop", {"cart.py": "total = 1\n"})
        shared_shop.call("record", text=RULE, kind="preference")
    monkeypatch.chdir(shared_shop.folder)
    return shared_shop


@pytest.fixture(scope="session")
def shared_provider():
    with serving() as made:
        yield made


@pytest.fixture
def provider(shared_provider, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    shared_provider.requests.clear()
    yield shared_provider
    shared_provider.release()


@pytest.fixture
def word():
    return f"item{uuid.uuid4().int % 10**8}"
