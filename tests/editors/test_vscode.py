"""The packaged extension in a real VS Code: code-server, driven through Chromium.

With SIDECAR_TESTS_SCREENSHOT set, the first test also saves docs/vscode.png.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.editors.support import CLIENTS, require
from tests.helpers import PATIENCE_S, wait_for

EXTENSION = CLIENTS / "vscode"
VSIX = EXTENSION / "sidecar.vsix"
SIDECAR = Path(sys.executable).with_name("sidecar")
CODE_SERVER = shutil.which("code-server")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCREENSHOT = CLIENTS.parent / "docs/vscode.png" if "SIDECAR_TESTS_SCREENSHOT" in os.environ else None

pytestmark = pytest.mark.timeout(600)
expect.set_options(timeout=PATIENCE_S * 1000)

SETTINGS = {
    "editor.autoClosingBrackets": "never",
    "editor.autoSurround": "never",
    "editor.lightbulb.enabled": "off",
    "editor.minimap.enabled": False,
    "editor.occurrencesHighlight": "off",
    "editor.quickSuggestions": {"other": "off"},
    "editor.suggestOnTriggerCharacters": False,
    "explorer.autoReveal": False,
    "files.autoSave": "off",
    "git.blame.statusBarItem.enabled": False,
    "telemetry.telemetryLevel": "off",  # The built-in extensions ignore --disable-telemetry.
    "typescript.disableAutomaticTypeAcquisition": True,
    "window.commandCenter": False,
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
SHOP = {file.name: file.read_text() for file in (EXTENSION / "test/shop").iterdir()}


def test_a_fixed_error_gets_a_hint_when_it_comes_back(vscode, sidecar, repo):
    repo.commit("Start the shop", {name: SHOP[name] for name in ("tsconfig.json", "order.ts")})
    code = vscode({"chat.disableAIFeatures": True})
    code.open("order.ts")
    expect(code.errors).to_have_count(1)
    code.replace("order.discount", "(order.discount ?? 0)")
    code.press("Control+s")
    expect(code.errors).to_have_count(0)
    [fix] = wait_for(lambda: sidecar.memories(kind="fix"))
    assert fix["title"] == "Fixed in order.ts: 'order.discount' is possibly 'undefined'. (ts 18048)"
    expect(code.status).to_have_text("2 memories")

    repo.write("invoice.ts", SHOP["invoice.ts"])
    code.open("invoice.ts")
    expect(code.hints).to_have_count(1)
    wait_for(lambda: code.labels() == ["Fixed before in order.ts"], pause_s=0.5)
    code.run("View: Toggle Primary Side Bar Visibility")
    code.go_to("7:30")
    code.act("Show the fix from order.ts")
    expect(code.memory_page).to_contain_text("+ return order.cents - (order.discount ?? 0);")
    code.run("Show or Focus Hover")
    expect(code.page.locator(".monaco-hover:visible")).to_contain_text("Fixed before in order.ts")
    if SCREENSHOT:
        code.press("Escape")
        expect(code.memory_page.get_by_text("order.discount ?? 0")).not_to_have_class("mtk1")  # Coloured.
        code.offer("Show the fix from order.ts")
        code.page.screenshot(path=SCREENSHOT, animations="disabled")

    code.configure({"sidecar.hints": False})
    expect(code.hints).to_have_count(0)
    wait_for(lambda: not code.labels(), pause_s=0.5)
    assert len(sidecar.memories(kind="fix")) == 1


def test_memories_are_searched_written_listed_and_paused(vscode, sidecar, repo):
    shutil.rmtree(repo.path / ".git")  # Without git, only the editor knows where the project begins.
    repo.write("src/order.ts", SHOP["order.ts"])
    sidecar.call("record", text="Refunds go through the ledger\n\nAuditors read it, and nothing else.")
    sidecar.call("record", text="Deploy with $(rocket) on Fridays\n\nTraffic is lowest then.")
    code = vscode()
    expect(code.status).to_have_text("2 memories")
    code.open("src/order.ts")

    code.run("sidecar: Search Memories")
    expect(code.rows.first).to_contain_text(re.compile(r"Deploy with \$.?\(rocket\)"))
    expect(code.memory_page).to_contain_text("Traffic is lowest then.")
    code.box.fill("how do refunds work?")
    expect(code.memory_page).to_contain_text("Auditors read it")
    code.press("Escape")
    expect(code.memory_page).to_have_count(0)

    code.go_to("7:1")
    code.press("Shift+End")
    code.run("sidecar: Remember Selection")
    code.answer("What should be remembered", "A discount is in cents, not percent")
    expect(code.status).to_have_text("3 memories")
    [note] = sidecar.memories(file="order.ts")
    assert note["title"] == "A discount is in cents, not percent"
    assert note["text"].endswith("order.ts:\n```ts\nreturn order.cents - order.discount;\n```")

    code.go_to("2:1")
    code.press("Shift+End")
    code.act("Remember this")
    code.answer("What should be remembered", "Money is never a float")
    code.page.locator(".codelens-decoration").get_by_text("2 memories").click()
    expect(code.rows).to_contain_text(["Money is never a float", "A discount is in cents"])
    code.press("Escape")
    code.run("sidecar: Show This File's Memories")
    code.choose("A discount is in cents")
    expect(code.memory_page).to_contain_text("return order.cents - order.discount;")

    code.status.click()
    code.choose("Pause capture")
    expect(code.status).to_have_text("sidecar paused")
    assert sidecar.json("status")["paused"]
    code.run("sidecar: Resume Capture")
    expect(code.status).to_have_text("4 memories")
    assert not sidecar.json("status")["paused"]
    expect(code.memory_page).to_contain_text("A discount is in cents")


def test_the_mcp_server_starts_in_the_workspace(vscode, sidecar, repo):
    code = vscode()
    expect(code.status).to_have_text("0 memories")
    code.run("MCP: List Servers")
    code.choose("sidecar")
    code.choose("Start Server")
    expect(code.panel).to_contain_text(re.compile(r"Discovered\s[1-9]\d*\stools"))
    [server] = code.processes("mcp")
    assert Path(server.cwd()) == repo.path
    assert server.environ()["SIDECAR_HOME"] == sidecar.home.path


def test_failures_stay_in_the_status_item_and_a_workspace_chooses_no_program(vscode, repo, tmp_path):
    planted = script(repo.path / "sidecar", f"touch '{tmp_path}/ran'")
    repo.write(".vscode/settings.json", json.dumps({"sidecar.path": str(planted)}))
    code = vscode(search_path=".")
    expect(code.status).to_have_text("sidecar not found")
    code.status.click()
    expect(code.rows.first).to_contain_text("pipx install")

    usual = Path.home() / ".local/bin/sidecar"
    script(usual, "exit 1")
    code.choose("Try again")
    expect(code.status).to_have_text("sidecar unavailable")
    script(usual, f"exec '{SIDECAR}' \"$@\"")
    code.run("sidecar: Reconnect")
    expect(code.status).to_have_text("0 memories")

    expect(code.page.locator(".notification-toast", has_text="sidecar")).to_have_count(0)
    expect(code.panel).to_be_hidden()
    assert not (tmp_path / "ran").exists()


def test_only_changes_are_forwarded_in_order_and_all_again_after_a_restart(vscode, repo, tmp_path):
    repo.commit("Start", {"mended.txt": "bad\n"})
    wire = tmp_path / "wire"
    tapped = script(tmp_path / "tapped", f"exec '{SIDECAR}' \"$@\" < <(exec tee '{wire}')")
    code = vscode({"sidecar.path": str(tapped)}, extension=EXTENSION / "test/linter")
    expect(code.status).to_have_text("1 memory")

    def sent(about=""):
        """Whole messages only: the last may still be on its way."""
        bodies = re.split(r"Content-Length: \d+\s+", wire.read_text())
        return [json.loads(body) for body in bodies if about in body and is_json(body)]

    def lists(name):
        return [message["params"]["diagnostics"] for message in sent(name)]

    for runs in (1, 2):
        code.run("Linter: lint")
        wait_for(lambda runs=runs: len(lists("moving.txt")) == runs, pause_s=0.5)
    assert len(lists("/gone/")) == 5000
    [noisy] = lists("noisy.txt")
    assert [diagnostic["severity"] for diagnostic in noisy] == [1] + [2] * 499
    assert not sent("untitled:")

    code.run("Linter: mend")
    wait_for(lambda: sent("textDocument/didSave"), pause_s=0.5)
    methods = [message["method"].split("/")[1] for message in sent("mended.txt")]
    assert methods[:5] == ["didOpen", "diagnostics", "didChange", "diagnostics", "didSave"]

    nudges = len(sent("sidecar/commit"))
    repo.commit("Mend")
    code.run("Git: Refresh")
    wait_for(lambda: len(sent("sidecar/commit")) > nudges, pause_s=0.5)

    [server] = code.processes("lsp")
    server.kill()  # The next one starts the wire afresh.
    wait_for(lambda: len(lists("moving.txt")) == 1, pause_s=0.5)
    wait_for(lambda: len(lists("/gone/")) == 5000, pause_s=0.5)


class Workbench:
    """One window, used as a person would."""

    def __init__(self, page, server, data):
        self.page, self._server, self._data = page, server, data
        self.status = page.locator('[id="sidecar-memory.sidecar.status"]')
        self.explorer = page.locator(".explorer-folders-view")
        self.panel = page.locator(".part.panel")
        self.box = page.locator(".quick-input-box input")
        self.rows = page.locator(".quick-input-list .monaco-list-row:visible")
        self.errors = page.locator(".editor-instance .squiggly-error")
        self.hints = page.locator(".editor-instance .squiggly-hint")
        self.memory_page = page.locator('.monaco-editor[data-uri^="sidecar:"] .view-lines')
        self.press = page.keyboard.press

    def run(self, command):
        self._ask(f">{command}")
        self.choose(command)

    def open(self, name):
        *folders, file = (self.explorer.get_by_text(part, exact=True) for part in name.split("/"))
        for folder in folders:
            folder.click()
        file.dblclick()
        expect(self.page.locator(f'.monaco-editor.focused[data-uri$="/{name}"]')).to_be_visible()

    def go_to(self, position):
        self._ask(f":{position}")
        self.choose("Press 'Enter' to go to line")

    def replace(self, old, new):
        self.press("Control+f")
        self.page.locator(".find-widget.visible .find-part textarea").fill(old)
        expect(self.page.locator(".find-widget .matchesCount")).to_have_text("1 of 1")
        self.press("Escape")
        self.page.keyboard.insert_text(new)

    def act(self, title):
        action = self.offer(title)
        action.hover(force=True)  # The menu ignores the mouse until it has moved.
        action.click()

    def offer(self, title):
        menu = self.page.locator(".action-widget").first
        action = menu.locator(".monaco-list-row", has_text=title)

        def is_offered():
            # VS Code drops the request if any diagnostics arrive meanwhile.
            if not menu.is_visible():
                self.press("Control+.")
            with suppress(AssertionError):
                expect(menu).to_be_visible(timeout=15_000)
            return action.is_visible()

        wait_for(is_offered)
        return action

    def choose(self, label):
        self.rows.filter(has_text=label).first.click()

    def answer(self, question, text):
        self.page.get_by_placeholder(question).fill(text)
        self.press("Enter")
        expect(self.box).to_be_hidden()

    def labels(self):
        """What is drawn after lines, and is no part of their text."""
        drawn = self.page.locator(".view-line span").evaluate_all(
            "spans => spans.map(span => getComputedStyle(span, '::after').content)"
        )
        return [content.strip('"') for content in drawn if content != "none"]

    def configure(self, settings):
        configure(self._data, settings)

    def processes(self, verb):
        found = []
        for process in self._server.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if process.cmdline()[-2:] == [str(SIDECAR), verb]:
                    found.append(process)
        return found

    def _ask(self, text):
        self.press("F1")
        expect(self.box).to_have_value(">")
        self.box.fill(text)


@pytest.fixture
def vscode(sidecar, repo, tmp_path):
    """Opens the repository in a fresh VS Code that has the extension."""
    require(CODE_SERVER, "code-server")
    require(CHROMIUM, "chromium")
    require(is_built(), "a current VSIX, which `./dev vsix` builds,")
    data, extensions = tmp_path / "code", tmp_path / "extensions"
    command = [CODE_SERVER, "--user-data-dir", data, "--extensions-dir", extensions]

    def start(settings=None, search_path=SIDECAR.parent, extension=None):
        # conda's code-server needs the node that lies beside it.
        folders = [search_path, Path(CODE_SERVER).parent, Path(shutil.which("git")).parent, os.defpath]
        environment = sidecar.environment | {
            "PATH": os.pathsep.join(map(str, folders)),
            "EXTENSIONS_GALLERY": "{}",
            "VSCODE_CLI": "1",  # Or it would take PATH from a login shell.
        }
        # The extension must learn the home from its setting.
        configure(data, SETTINGS | {"sidecar.home": environment.pop("SIDECAR_HOME")} | (settings or {}))
        if extension:
            shutil.copytree(extension, extensions / extension.name)
        subprocess.run([*command, "--install-extension", VSIX], env=environment, check=True)
        server, address = stack.enter_context(
            serving(command, environment, repo.path, tmp_path / "server.log")
        )
        page = stack.enter_context(browsing(tmp_path / "last.png"))
        page.goto(f"{address}?folder={repo.path}")
        workbench = Workbench(page, server, data)
        expect(workbench.status).to_be_visible()
        return workbench

    with ExitStack() as stack:
        yield start


def is_built():
    sources = [*EXTENSION.glob("package*.json"), *EXTENSION.glob("src/*")]
    return VSIX.exists() and all(file.stat().st_mtime <= VSIX.stat().st_mtime for file in sources)


@contextmanager
def serving(command, environment, folder, log):
    options = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check --disable-proxy"
    with log.open("w") as output:
        arguments = [*command, *options.split(), "--disable-workspace-trust"]
        server = psutil.Popen(arguments, env=environment, cwd=folder, stdout=output, stderr=output)
    try:
        yield server, wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()))[0]
    finally:
        family = [server, *server.children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


@contextmanager
def browsing(last_picture):
    """Leaves a picture of the window as the test ended, which explains most failures."""
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        with playwright.chromium.launch(executable_path=CHROMIUM, args=[loopback_only]) as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 500})
            page.set_default_timeout(PATIENCE_S * 1000)
            yield page
            page.screenshot(path=last_picture)


def configure(data, settings):
    for scope in ("User", "Machine"):
        file = data / scope / "settings.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))


def script(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{line}\n")
    path.chmod(0o755)
    return path


def is_json(text):
    with suppress(ValueError):
        return json.loads(text)
