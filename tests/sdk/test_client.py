"""The typed clients, against a real daemon."""

import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from sidecar import sdk
from sidecar.rpc.server import _INSIGHTS, _METHODS
from sidecar.sdk import AsyncClient, Client, ConversationStep, Kind, State, operations
from tests.sdk.shop import RULE


def test_a_memorys_life(shop, word):
    with Client() as memory:
        written = memory.record(f"{word} prices are cents", kind="decision", files=["cart.py"], tags=[word])
        [hit] = memory.recall(word, explain=True, kind=Kind.DECISION).hits
        assert (hit.id, hit.kind, bool(hit.why)) == (written.id, Kind.DECISION, True)
        [read] = memory.fetch(written.id).memories
        assert [one.id for one in memory.list(tag=word).memories] == [read.id]
        assert read.id in [one.id for one in memory.lookup(file="cart.py").memories]
        assert read.id in memory.context(f"change {word} prices", budget=300).ids
        assert RULE in memory.brief().text

        assert memory.update(read.id, pinned=True, if_updated=read.updated).changed
        with pytest.raises(sdk.Conflict):
            memory.update(read.id, text="Prices are floats", if_updated=read.updated)
        assert memory.forget(read.id).ids == [read.id]
        assert memory.fetch([read.id]).memories[0].state is State.ARCHIVED
    with pytest.raises(sdk.SidecarError, match="closed"):
        memory.status()


def test_steps_are_captured(shop, word):
    steps = [ConversationStep(type="prompt", text=word), ConversationStep(type="reply", text="Hello.")]
    assert Client().capture(word, steps).accepted == 2
    assert shop.replays(word) == [[f"prompt: {word}", "reply: Hello."]]


def test_each_failure_has_its_type(shop, tmp_path, monkeypatch):
    with pytest.raises(sdk.InvalidInput, match="unknown kind 'rumour'"):
        Client().record("Some words", kind="rumour")
    with pytest.raises(sdk.NotFound):
        Client().update("a000000000", pinned=True)
    with pytest.raises(sdk.Unavailable, match="cannot use the sidecar home"):
        Client(home=shop.folder / "cart.py" / "home").status()
    with shop.frozen(), pytest.raises(sdk.Unavailable, match="does not answer"):
        Client(timeout=0.05).status()
    monkeypatch.chdir(tmp_path.anchor)
    with pytest.raises(sdk.NoProject):
        Client().record("Some words")


def test_threads_share_a_client_that_keeps_its_project(shop, word, tmp_path, monkeypatch):
    memory = Client(".")
    monkeypatch.chdir(tmp_path)
    texts = [f"{word} is sold in {city}" for city in ("Oslo", "Lima", "Pune", "Cork")]
    with ThreadPoolExecutor(4) as threads:
        written = list(threads.map(lambda text: memory.record(text, kind="note"), texts))
    assert [one.title for one in written] == texts
    assert memory.status().project.root == str(shop.folder)


@pytest.mark.anyio
async def test_an_async_call_leaves_the_loop_free_and_can_be_cancelled(shop):
    async with AsyncClient() as memory:
        with shop.frozen(), anyio.move_on_after(0.05) as scope:
            await memory.status()
        assert scope.cancelled_caught
        assert RULE in (await memory.brief()).text
        with pytest.raises(sdk.InvalidInput, match="`limit`"):
            await memory.list(limit=0)


@pytest.mark.parametrize("name", [name for name in vars(Client) if not name.startswith("_")])
def test_a_methods_parameters_are_its_requests_fields(name):
    parameters = inspect.signature(getattr(Client(), name)).parameters
    assert parameters == inspect.signature(getattr(AsyncClient(), name)).parameters
    operation = getattr(operations, getattr(Client, name).__name__)(**dict.fromkeys(parameters))
    request_type, _ = (_METHODS | _INSIGHTS)[operation.method]
    assert set(operation.arguments) == set(parameters) <= set(request_type.__struct_fields__)


def test_importing_it_loads_nothing_heavy():
    script = "import sys, sidecar.sdk; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert {name.split(".")[1] for name in loaded if name.startswith("sidecar.")} == {
        "client",
        "model",
        "sdk",
    }
    assert not {"duckdb", "numpy", "onnxruntime", "openai", "anthropic"} & set(loaded)
