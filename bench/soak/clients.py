"""Agents and editors that come to a project, work there for a while, and leave or are killed."""

import json
import random
import re
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench.crashes.ledger import Write
from bench.soak.site import Over, Site, function
from sidecar.cli.peer import SIDECAR, Agent, Editor, PeerFailed
from sidecar.client import spool
from sidecar.client.hooks import delivery
from sidecar.client.hooks.agents import claude_code

_SHARE_OF_AGENTS = 0.6
_SHARE_KILLED = 0.25
_SHARE_OF_REAL_HOOKS = 0.02
_HOOK_WAIT_S = 0.48
_JOBS = ["pnpm test", "pnpm lint", "pnpm build"]


def come_and_go(site: Site, chance: random.Random) -> None:
    """One client after another, until the run is over."""
    with suppress(Over):
        while True:
            visit = _AgentVisit if chance.random() < _SHARE_OF_AGENTS else _EditorVisit
            site.count("clients")
            visit(site, chance).pay()


class _Visit:
    def __init__(self, site: Site, chance: random.Random) -> None:
        self._site = site
        self._chance = chance
        self._words = site.words
        self._repository = chance.choice(site.repositories)

    def _happens(self, share: float) -> bool:
        return self._chance.random() < share

    def _may_be_killed(self, peer: Agent | Editor, ask: Callable[[], object]) -> bool:
        """In the midst of a request."""
        if is_killed := self._happens(_SHARE_KILLED):
            self._site.count("clients killed")
            threading.Timer(self._chance.uniform(0, 0.02), peer.process.kill).start()
            with suppress(PeerFailed, OSError):
                while True:
                    ask()
            peer.process.wait()
        return is_killed

    def _may_commit(self, share: float) -> None:
        if self._happens(share):
            self._site.await_turn()
            self._site.count("commits")
            self._repository.commit(f"{self._words.some(6)}\n\n{self._words.some(20)}")

    def _broken(self, file: Path) -> tuple[str, int, str, str]:
        """The file with one function written anew, that one's line and field, and the file once mended."""
        functions = self._repository.read(file).split("\n\n")[:-1]
        place, field = self._chance.randrange(len(functions)), self._words.name()
        functions[place] = function(self._words.name(), field).rstrip()
        text = "\n\n".join([*functions, ""])
        return text, place * 4 + 1, field, text.replace(f".{field}.total", f".{field}?.total")


class _AgentVisit(_Visit):
    def pay(self) -> None:
        self._session = f"{self._chance.getrandbits(64):x}"
        self._own: list[tuple[str, str]] = []
        with Agent(self._repository.folder, self._site.sandbox.environment) as agent:
            self._hook("SessionStart", source="startup")
            for _ in range(self._chance.randint(2, 14)):
                self._turn(agent)
            if not self._may_be_killed(agent, lambda: agent.call("memory_recall", query=self._words.some(4))):
                self._hook("SessionEnd")

    def _turn(self, agent: Agent) -> None:
        file = self._chance.choice(self._repository.files)
        name = str(file.relative_to(self._repository.folder))
        self._hook("UserPromptSubmit", prompt=self._words.request(name))
        for _ in range(2):
            for other in self._chance.sample(self._repository.files, 6):
                self._hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(other)})
            with self._site.watch.timing("recall"):
                agent.call("memory_recall", query=self._words.some(5))
        if self._happens(0.1):
            agent.call("memory_coordinate", action="lease", files=[name], text=self._words.some(4))
        self._run_and_mend(file)
        self._remember(agent)
        self._may_commit(0.1)
        self._hook("Stop", last_assistant_message=self._words.closing(name))

    def _run_and_mend(self, file: Path) -> None:
        run = {"tool_name": "Bash", "tool_input": {"command": self._chance.choice(_JOBS)}}
        self._hook("PreToolUse", **run)
        if self._happens(0.15):
            broken, line, field, mended = self._broken(file)
            self._write(file, broken)
            problem = f"TypeError: Cannot read properties of undefined (reading '{field}')"
            self._hook("PostToolUseFailure", error=f"Exit code 1\n FAIL  {file}:{line}\n{problem}", **run)
            self._write(file, mended)
            edit = {"file_path": str(file), "old_string": f".{field}.", "new_string": f".{field}?."}
            self._hook("PostToolUse", tool_name="Edit", tool_input=edit)
        self._hook("PostToolUse", **run)

    def _remember(self, agent: Agent) -> None:
        ledger, text = self._repository.ledger, self._site.texts.one()
        if self._happens(0.6):
            with self._site.watch.timing("record"):
                reply = agent.call("memory_record", text=text, kind="fact")
            ledger.acknowledge(Write("record", {}, adds=[text]))
            self._own += [(memory_id, text) for memory_id in re.findall(r"^Recorded (\w+)", reply)]
            self._site.count("records")
        elif self._own and self._happens(0.3):
            memory_id, old = self._own.pop()
            agent.call("memory_update", id=memory_id, text=text)
            ledger.acknowledge(Write("update", {}, adds=[text], removes=[old]))
            self._site.count("edits")
        elif self._own and self._happens(0.08):
            memory_id, old = self._own.pop()
            agent.call("memory_forget", ids=[memory_id], erase=True)
            ledger.acknowledge(Write("forget", {}, removes=[old]))
            self._site.count("erasures")

    def _write(self, file: Path, text: str) -> None:
        with self._repository.writing:
            file.write_text(text)

    def _hook(self, event: str, **fields: object) -> None:
        """Mostly by a hook's own code in this process, which spares starting Python."""
        site, home = self._site, self._site.sandbox.home
        common = {"hook_event_name": event, "session_id": self._session, "cwd": str(self._repository.folder)}
        site.await_turn()
        if self._happens(_SHARE_OF_REAL_HOOKS):
            site.count("hook processes")
            command, payload = [*SIDECAR, "hook", "claude-code"], json.dumps(common | fields).encode()
            subprocess.check_output(command, input=payload, env=site.sandbox.environment)
            return
        step = claude_code.read(common | fields, "")
        assert step is not None
        step["agent"] = step["via"] = "claude-code"
        deadline = time.time() + _HOOK_WAIT_S
        delivery.complete(home, step, deadline)
        with site.watch.timing("hook"):
            answer, _ = delivery.ask(home, "hook", {"step": step}, deadline)
        if answer is None:
            site.count("hooks that gave up waiting")
            if step["type"] != "before_tool":
                spool.put(home, spool.scrubbed(step))


class _EditorVisit(_Visit):
    def pay(self) -> None:
        with Editor(self._repository.folder, self._site.sandbox.environment) as editor:
            for file in self._chance.sample(self._repository.files, self._chance.randint(2, 8)):
                with self._repository.writing:
                    editor.open(file)
                self._edit(editor, file)
                self._may_commit(0.1)
                if self._happens(0.7):
                    editor.notify("textDocument/didClose", {"textDocument": {"uri": file.as_uri()}})
            self._may_be_killed(editor, lambda: editor.request("sidecar/recall", {"query": "total"}))

    def _edit(self, editor: Editor, file: Path) -> None:
        """Mostly plain saves, and now and then an error and its fix."""
        for _ in range(self._chance.randint(10, 30)):
            broken, line, field, mended = self._broken(file)
            self._save(editor, file, broken)
            if self._happens(0.04):
                place, message = {"line": line, "character": 9}, f"'order.{field}' is possibly 'undefined'."
                error = {"range": {"start": place, "end": place}, "code": 18048, "message": message}
                self._site.await_turn()
                editor.diagnose(file, [error])
                self._save(editor, file, mended)
                self._site.await_turn()
                editor.diagnose(file, [])
            if self._happens(0.2):
                editor.hover(file, line - 1, 18)

    def _save(self, editor: Editor, file: Path, text: str) -> None:
        self._site.await_turn()
        with self._repository.writing:
            editor.save(file, text)
