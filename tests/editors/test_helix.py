"""The Helix settings, in real Helix under tmux, with ruff's language server through the tap."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.editors.support import CLIENTS, FIX_TITLE, HINT, environment, require_program, write_sources
from tests.helpers import is_alive, wait_for


class Helix:
    def __init__(self, socket, folder, environment):
        self._command = ["tmux", "-u", "-f", "/dev/null", "-S", socket]
        self._options = {"cwd": folder, "env": environment, "encoding": "utf-8"}

    def tmux(self, *arguments):
        return subprocess.check_output([*self._command, *arguments], **self._options)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_until(self, condition):
        try:
            wait_for(lambda: condition(self.screen()), pause_s=0.1)
        except AssertionError:
            pytest.fail(f"the screen stayed:\n{self.screen()}")

    def wait_to_see(self, text):
        self.wait_until(lambda screen: text in screen)


@pytest.fixture
def helix(sidecar, repo):
    require_program("hx")
    require_program("tmux")
    write_sources(repo)
    settings = Path.home() / ".config/helix"
    settings.mkdir(parents=True)
    shutil.copy(CLIENTS / "helix/languages.toml", settings)
    # Not under tmp_path, which can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        editor = Helix(f"{folder}/tmux", repo.path, environment(sidecar))
        pid = editor.tmux("new-session", "-dP", "-F#{pid}", "-x200", "-y40", "hx", "report.py")
        yield editor
        # What Helix started, but not the daemon, which has detached.
        started = psutil.Process(int(pid)).children(recursive=True)
        editor.tmux("kill-server")
        wait_for(lambda: not any(is_alive(process.pid) for process in started))


def test_a_fix_comes_back_as_a_hint_with_a_code_action(helix, sidecar):
    helix.wait_to_see("●")
    helix.press("i", "import json", "Enter", "Enter", "Escape")
    helix.wait_to_see("NOR")
    helix.press(":write", "Enter")
    [fix] = wait_for(lambda: sidecar.memories(kind="fix"))
    assert fix["title"] == FIX_TITLE

    helix.press(":open 'données 1/paths.py'", "Enter")
    helix.wait_to_see("getcwd")
    helix.press("/os", "Enter")
    helix.wait_to_see(HINT)

    helix.press("Space", "a")
    helix.wait_to_see("Show the fix from report.py")
    helix.press(*["Down"] * helix.screen().partition("Show the fix")[0].count("Ruff"), "Enter")
    helix.wait_to_see("+import json")
