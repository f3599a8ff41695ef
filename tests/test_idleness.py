"""What the daemon does without: idle projects, and the unused parts of its libraries."""

import sys
import weakref
from importlib import import_module
from pathlib import Path

import anyio
import pytest

from sidecar.daemon.imports import postpone
from tests.helpers import PATIENCE_S


async def until(condition):
    with anyio.fail_after(PATIENCE_S):
        while not condition():
            await anyio.sleep(0.02)


@pytest.mark.anyio
async def test_idle_scopes_are_closed_and_freed_and_open_again_when_asked(api, repo, home):
    repo.commit("Add prices", {"price.py": "def total():\n    return 1\n"})
    await api.record("`total` leaves out tax", files=["price.py"])
    await api.settle()
    banks = weakref.WeakSet(project.bank for project in api.service._projects.now_open())
    assert len(banks) == 2

    Path(home.settings).write_text("[daemon]\nidle_close_seconds = 0.001\n")
    await until(lambda: not banks)

    repo.commit("Made while it was closed")
    assert await api.titles() == ["Add prices", "Made while it was closed", "`total` leaves out tax"]


@pytest.mark.anyio
async def test_a_commit_is_read_though_nobody_asks(api, repo):
    repo.commit("First")
    await api.settle()
    [store] = [held.bank.store for held in api.service._projects.now_open() if held.id != "user"]
    repo.commit("Second")
    await until(lambda: store.catalog.count_kinds().total() == 2)


def test_a_postponed_package_runs_only_when_its_own_names_are_wanted(tmp_path, monkeypatch):
    (tmp_path / "kit").mkdir()
    for name, text in {
        "__init__": "from kit.heavy import WEIGHT",
        "heavy": "WEIGHT = 9",
        "light": "",
    }.items():
        (tmp_path / "kit" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    postpone("kit")

    from kit import light

    assert light is import_module("kit.light") and "kit.heavy" not in sys.modules

    from kit import WEIGHT

    assert WEIGHT == 9
