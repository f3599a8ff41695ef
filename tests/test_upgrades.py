"""Several installs on one home, with real processes. An install is a copy of the package."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

import sidecar as package
from sidecar.client import install as installs
from tests.helpers import wait_for


@pytest.fixture
def copy(install, tmp_path):
    def make(name, version):
        folder = shutil.copytree(
            Path(package.__file__).parent,
            tmp_path / name / "sidecar",
            ignore=shutil.ignore_patterns("node_modules"),
        )
        (folder / "__init__.py").write_text(f'__version__ = "{version}"\n')
        return install(PYTHONPATH=str(folder.parent)), folder

    return make


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


def starts(sidecar):
    return Path(sidecar.home.log).read_text().count(" started, pid")


def test_editors_and_agents_outlast_every_kind_of_upgrade(copy):
    (old, old_files), (new, new_files) = copy("old", "0.9.0"), copy("new", "0.10.0")
    with old.agent() as agent, old.editor() as editor:

        def check(version, started):
            assert "Before" in agent.call("memory_recall", query="before")
            assert editor.request("sidecar/status")["version"] == version
            assert (old.json("status")["version"], starts(old)) == (version, started)

        def tools():
            return str(agent.request("tools/list"))

        agent.call("memory_record", text="Before the upgrade")
        assert "What you are about to do" in tools()
        check("0.9.0", 1)

        # In place, as from a git URL: the version stays, and no client need ask.
        edit(old_files / "model/requests.py", "What you are about to do", "What comes next")
        os.utime(old_files / "__init__.py")
        wait_for(lambda: starts(old) == 2)
        check("0.9.0", 2)
        agent.receive("notifications/tools/list_changed")
        assert "What comes next" in tools()

        # By another install, whose higher version outranks the other's later files.
        assert new.json("status")["version"] == "0.10.0"
        check("0.10.0", 3)

        edit(old_files / "client/transport.py", "\nPROTOCOL = ", "\nPROTOCOL = -")
        assert "is sidecar 0.10.0, which this client (0.9.0) cannot talk" in old.run("status", code=1).err
        edit(old_files / "client/transport.py", "\nPROTOCOL = -", "\nPROTOCOL = ")
        edit(old_files / "model/results.py", "    pid: int", "    pid: list[int]")
        assert (
            "is sidecar 0.10.0, which this client (0.9.0) cannot understand" in old.run("status", code=1).err
        )
        edit(old_files / "model/results.py", "    pid: list[int]", "    pid: int")

        # The newer one is uninstalled, with its daemon running.
        shutil.rmtree(new_files)
        assert old.json("status")["version"] == "0.9.0"
        check("0.9.0", 4)


def test_no_two_installs_replace_each_other_and_none_its_own_daemon(monkeypatch):
    ranked = [
        {"version": version, "installed_at": time}
        for version, time in itertools.product(["0.9.0", "0.10.0", "1.0.0"], [0, 5])
    ]

    def replaces(client, daemon, files_at):
        monkeypatch.setattr(installs, "LOADED", client)
        monkeypatch.setattr(installs, "installed_at", lambda: files_at)
        return installs.should_replace(daemon)

    for (rank, client), (other, daemon) in itertools.product(enumerate(ranked), repeat=2):
        assert replaces(client, daemon, client["installed_at"]) == (rank > other)
        # What a client would start once its files have changed, or gone, may be older than it is.
        assert not replaces(client, daemon, 9)
        assert not replaces(client, daemon | {"is_removed": True}, None)
