"""The whole flow through real processes, in odd folders, locales and environments."""

import ast
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from sidecar.client import system
from sidecar.client.places import is_excluded
from sidecar.client.transport import DaemonUnavailable, read_address
from tests.editors.support import require
from tests.helpers import Install, Repo, error, wait_for
from tests.test_hooks import hook
from tests.test_http import Http

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these stand in for other systems")

ODD = 'o\'brien "café" 許功蓋 $x %41 #[a]*;'
LONG = Path(*["a long name " * 8 + "end"] * 5)
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
FILE = "données/許 功.py"


class Stripped(Install):
    """As under `env -i`."""

    @property
    def environment(self):
        return {"SIDECAR_HOME": self.home.path, "SIDECAR_HOOK_SECONDS": "60"} | self._extra


@pytest.fixture
def in_locale(tmp_path):
    def environment(charmap):
        has_locales = shutil.which("localedef") and Path("/usr/share/i18n/charmaps").is_dir()
        require(has_locales, "`localedef`, with the character maps of the `locales` package,")
        subprocess.run(["localedef", "-f", charmap, "-i", "C", tmp_path / charmap], capture_output=True)
        made = {"LOCPATH": str(tmp_path), "LC_ALL": charmap, "SIDECAR_HOOK_SECONDS": "60"}
        asked = [sys.executable, "-c", "import sys; print(sys.getfilesystemencoding().upper(), end='')"]
        assert subprocess.check_output(asked, env=made, text=True) == charmap
        return made

    return environment


@pytest.fixture
def nobody(tmp_path):
    """The environment of a user whom the system does not list, as in many containers."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("import pwd\npwd.getpwuid = {}.__getitem__\n")
    return {"PYTHONPATH": str(tmp_path / "site")}


def go_through_everything(sidecar, repo):
    file = repo.write(FILE, "def total():\n    return price\n")
    repo.commit("Arrondir à 許功蓋 cents")
    # The hook comes first, so that it spools its step and starts the daemon.
    hook(sidecar, "UserPromptSubmit", prompt="Remember that staging lives on zürich 功")
    wait_for(lambda: not os.listdir(sidecar.home.spool))
    noted = sidecar.json("record", "Le `total` déborde 蓋", "--file", FILE)["id"]
    with sidecar.agent() as agent:
        assert "déborde 蓋" in agent.call("memory_recall", query="déborde")
        agent.call("memory_record", text="Naïve 許 retries hurt")
    with sidecar.editor() as editor:
        editor.open(file)
        wait_for(lambda: "déborde 蓋" in json.dumps(editor.hover(file, 0, 5), ensure_ascii=False))
        editor.diagnose(file, [error('"price" is not defined', 1)])
        editor.save(file, "def total(price):\n    return price\n")
        editor.diagnose(file, [])
        [fix] = wait_for(lambda: sidecar.memories(kind="fix"))
        assert fix["files"] == [FILE]
    assert "zürich 功" in hook(sidecar, "SessionStart", "s2", source="startup")["additionalContext"]
    sidecar.call("mirror", action="on")
    [sheet] = [path for path in repo.path.rglob(".sidecar/**/*.md") if "Naïve 許" in path.read_text("utf-8")]
    sheet.write_text(sheet.read_text("utf-8").replace("hurt", "coûtent"), "utf-8")
    wait_for(lambda: "Naïve 許 retries coûtent" in str(sidecar.call("recall", query="retries")))
    with Http(sidecar.call("view")) as http:
        assert http.ask("GET", f"/memories/{noted}")["files"] == [FILE]
    exported = sidecar.run("export").stdout
    assert "Arrondir à 許功蓋" in exported.decode()
    other = Repo.init(repo.path.with_name("l'autre 許"))
    (other.path / "é 功.jsonl").write_bytes(exported)
    sidecar.run("import", "é 功.jsonl", folder=other.path)
    assert "déborde 蓋" in sidecar.run("show", noted, "--project", other.path).out
    assert sidecar.call("status")["problems"] == []


def test_the_flow_in_long_odd_folders_under_big5(install, in_locale, tmp_path):
    """In Big5, the second byte of each of 許功蓋 is a backslash."""
    repo = Repo.init(tmp_path / LONG / ODD / "why?")
    sidecar = install(LONG / ODD / "home", repo.path, **in_locale("BIG5"), HOME=str(repo.path.parent))
    go_through_everything(sidecar, repo)
    typed = sidecar.json("record", os.fsdecode("測試許功蓋".encode("big5")))["id"]
    assert sidecar.call("fetch", ids=[typed])["memories"][0]["text"] == "測試許功蓋"


def test_the_flow_under_cp1252_in_a_folder_whose_name_is_not_unicode(install, in_locale, tmp_path_factory):
    import pty

    short = tmp_path_factory.mktemp("é")  # So that the home holds its own socket.
    repo = Repo.init(short / os.fsdecode(b"caf\xe9") / "shop")
    sidecar = install(short / "é 許", repo.path, **in_locale("CP1252"))
    go_through_everything(sidecar, repo)
    outer, inner = pty.openpty()
    command = [*sidecar.command, "recall", "déborde".encode("cp1252"), "--project", repo.path]
    subprocess.run(command, stdout=inner, env=sidecar.environment, check=True)
    os.close(inner)
    with open(outer, "rb", buffering=0) as terminal:
        assert b"d\xe9borde ?" in terminal.read(2**16)
    assert sidecar.run("run", "--", "printf", os.fsdecode(b"\xe9")).stdout == b"\xe9"
    program = "from sidecar.sdk import Client; print(len(Client().recall('retries').hits))"
    asked = subprocess.check_output(
        [sys.executable, "-c", program], cwd=repo.path.with_name("l'autre 許"), env=sidecar.environment
    )
    assert asked == b"1\n"


def test_the_flow_over_loopback_in_ascii_with_no_environment(install, nobody, tmp_path):
    repo = Repo.init(tmp_path / ODD)
    made = install("é 許", repo.path)
    made.configure('[daemon]\ntransport = "loopback"\n[model]\nenabled = false\n')
    go_through_everything(Stripped(made.home.path, repo.path, nobody | ASCII), repo)
    address = read_address(made.home)
    assert "socket" not in address
    for channel in ("rpc", "mcp", "lsp", "stop"):
        for token in ({}, {"token": ""}, {"token": "é"}, {"token": None}, {"token": address["proof"]}):
            with socket.create_connection(("127.0.0.1", address["port"])) as stranger:
                stranger.sendall(json.dumps({"channel": channel, **token}).encode() + b"\n")
                assert stranger.recv(100) == b""
    assert made.call("status")["pid"] == address["pid"]


def test_a_user_with_no_home_folder_gets_none_in_the_project(nobody, repo):
    command = [*Install.command, "hook", "codex", "probe"]
    assert json.loads(subprocess.check_output(command, cwd=repo.path, env=nobody))["home"] == "/.sidecar"


@pytest.mark.parametrize("name", ["why?", os.fsdecode(b"caf\xe9")], ids=ascii)
def test_a_home_that_duckdb_cannot_use_is_refused(install, name):
    with pytest.raises(DaemonUnavailable, match="set SIDECAR_HOME to another folder"):
        install(name).call("status")


NOT_EVERYWHERE = re.compile(
    r"""sys\.platform | os\.name
    | (platform|fcntl|msvcrt|winreg|termios|tty|pty|pwd|grp|resource|ctypes)(\..*)?
    | os\.(fork|exec.*|kill.*|setsid|get[eu]+id|chown|fchmod|openpty|uname|statvfs|pread|pwrite|fsync|replace)
    | os\.O_(NOFOLLOW|NONBLOCK|BINARY) | os\.path\.normcase | socket\.AF_UNIX
    | signal\.SIG(?!INT|TERM|_).*""",
    re.VERBOSE,
)


def specifics_in(source):
    nodes = list(ast.walk(ast.parse(source)))
    modules = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    used = {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}
    taken = {
        f"{node.module}.{name.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for name in node.names
    }
    used = {name for name in used if name.partition(".")[0] in modules}
    return sorted(filter(NOT_EVERYWHERE.fullmatch, modules | used | taken))


def test_only_one_module_knows_which_system_this_is():
    own = Path(system.__file__)
    found = {path: specifics_in(path.read_bytes()) for path in own.parents[1].rglob("*.py")}
    assert {"sys.platform", "fcntl", "os.fork", "signal.SIGHUP"} < set(found.pop(own))
    assert {path: names for path, names in found.items() if names} == {}


def test_windows_spellings(monkeypatch):
    monkeypatch.setattr(system, "PLATFORM", "win32")
    assert system.path_in_uri("/c:/work") == "c:/work"
    line = system.shell_line([r"C:\Users\Zoë B\sidecar.exe", "hook"])
    assert line == '"C:/Users/Zoë B/sidecar.exe" hook'


def test_on_macos_an_exclusion_holds_in_any_case_and_spelling_of_an_accent(monkeypatch, tmp_path):
    folder, excluded = str(tmp_path / "cafe\u0301" / "shop"), [str(tmp_path / "CAFÉ")]
    assert not is_excluded(folder, excluded)
    monkeypatch.setattr(system, "PLATFORM", "darwin")
    assert is_excluded(folder, excluded)
