import gc
import json
import os
import sys
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner
from hypothesis import settings

from sidecar.cli import session as cli_session
from sidecar.cli.app import app
from sidecar.client import autostart, system
from sidecar.client.home import Home
from sidecar.embed import models
from sidecar.embed.encoder import Encoder
from sidecar.service import embedder
from sidecar.service.service import open_service
from tests.desk import sitting_at
from tests.helpers import Api, Clock, Install, Repo, is_alive

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

MODEL_IS_NEEDED = "SIDECAR_TESTS_NEED_MODEL" in os.environ
FOREIGN = (
    *("AWS_", "GIT_", "SIDECAR_", "HF_", "HUGGINGFACE_", "XDG_", "NVIM_"),
    *("CLAUDE_", "CODEX_", "COPILOT_", "CONTINUE_", "CURSOR_", "GEMINI_", "OPENCLAW_"),
)
MODEL_CACHE = models.cache_folder()
MODEL_FILES = models.find("minilm")


def pytest_configure():
    """The service runs in this process, which is set up as `daemon` sets up its own."""
    sys.modules["pandas"] = None
    gc.set_threshold(20_000)


def pytest_collection_finish():
    gc.freeze()


@cache
def real_encoder():
    """Loaded once, and run once for each text."""
    encoder = Encoder(MODEL_FILES)
    encode = cache(encoder.encode)
    encoder.encode = lambda text: encode(text).copy()
    return encoder


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """A throwaway home, no real settings, no network, and no model unless a test asks for `model`."""
    for name in list(os.environ):
        if name.startswith(FOREIGN) or "COLOR" in name:
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each process compiles sidecar anew.
    (tmp_path / "user").mkdir()
    for name, value in {
        "HOME": tmp_path / "user",
        "USERPROFILE": tmp_path / "user",
        "SIDECAR_HOME": tmp_path / "home",
        "HF_HUB_CACHE": tmp_path / "models",
        "HF_HUB_OFFLINE": 1,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": 1,
        "GIT_AUTHOR_NAME": "test",
        "GIT_AUTHOR_EMAIL": "test@localhost",
        "GIT_COMMITTER_NAME": "test",
        "GIT_COMMITTER_EMAIL": "test@localhost",
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def model(isolated, monkeypatch):
    if MODEL_FILES is None:
        reason = "the embedding model is not in the Hugging Face cache; `./dev test` fetches it"
        (pytest.fail if MODEL_IS_NEEDED else pytest.skip)(reason)
    monkeypatch.setenv("HF_HUB_CACHE", str(MODEL_CACHE))
    monkeypatch.setattr(
        embedder, "Encoder", lambda files: real_encoder() if files == MODEL_FILES else Encoder(files)
    )
    return MODEL_FILES


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def home(tmp_path):
    made = Home(str(tmp_path / "home"))
    made.create()
    return made


@pytest.fixture
def repo(tmp_path):
    return Repo.init(tmp_path / "shop")


@pytest.fixture
async def api(home, repo, request):
    """The service in this process, asked from `repo`."""
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    async with open_service(home, Clock()) as service:
        yield Api(service, repo.path)


@pytest.fixture
def session(home, repo):
    """Opens the service for the length of a block, as one life of the daemon would."""

    @asynccontextmanager
    async def opened(**options):
        async with open_service(home, **options) as service:
            yield Api(service, repo.path)

    return opened


@pytest.fixture
async def desk(api):
    async with sitting_at(api) as made:
        yield made


@pytest.fixture
def install(tmp_path, repo):
    """Makes installs that are driven as real processes, and ends their daemons."""
    made = []

    def make(name="home", folder=None, **environment):
        made.append(Install(tmp_path / name, Path(folder or repo.path), environment))
        return made[-1]

    yield make
    for one in made:
        one.client.close()
        # The command also waits for the dead process to be reaped, which in a container can take seconds.
        with patch.object(system, "is_listed", is_alive):
            autostart.stop(one.home)


@pytest.fixture
def sidecar(install):
    return install()


@pytest.fixture
def run(sidecar, monkeypatch):
    """In this process, which is quicker. With `answers`, as if in a terminal."""
    monkeypatch.chdir(sidecar.folder)
    monkeypatch.setattr(cli_session, "client", lambda: sidecar.client)

    def run(*arguments, answers=None, code=0):
        runner = CliRunner()
        with runner.isolation():
            monkeypatch.setattr(type(sys.stdin), "isatty", lambda _: answers is not None)
        result = runner.invoke(app, arguments, input=answers, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments and result.stdout else result.output

    return run
