"""One day's conversations, editing and commits."""

import math
import random
import time
from datetime import datetime, timedelta
from typing import Any, cast

import anyio

from bench.year.words import Words
from sidecar.cli.sandbox import Sandbox
from sidecar.client import spool
from sidecar.model import requests
from sidecar.model.events import Diagnostic
from sidecar.model.memory import Source
from sidecar.model.results import Status
from sidecar.service.editing.editor import EditorSession
from sidecar.service.editing.notices import Closed, Diagnosed, Opened, Saved
from sidecar.service.service import Service

_CONVERSATIONS = 6
_TURNS = 10
_TOOL_CALLS = 18
_EDITOR_EVENTS = 132
_POLL_S = 0.08
_JOBS = ["pnpm test", "pnpm lint", "pnpm build", "pnpm typecheck"]
_FAILURE = " FAIL  {file} > {what}\nTypeError: Cannot read properties of undefined (reading '{name}')\n"


class Clock:
    def __init__(self, start: datetime) -> None:
        self.time = start

    def __call__(self) -> datetime:
        return self.time


class Workday:
    """Six conversations of 200 steps, two with a fix. After each come 132 editor events and a commit."""

    def __init__(self, sandbox: Sandbox, service: Service, editor: EditorSession, clock: Clock) -> None:
        self.caller = requests.Caller(source=Source.AGENT, folder=str(sandbox.project))
        self.events = 0
        self._sandbox = sandbox
        self._service = service
        self._editor = editor
        self._clock = clock
        self._chance = random.Random(0)
        self._words = Words(self._chance)

    async def play(self, said: list[str]) -> None:
        for number in range(_CONVERSATIONS):
            session, files = f"{self._chance.getrandbits(64):x}", self._chance.sample(self._words.files, 4)
            self._converse(session, files, said if number == 0 else [])
            await self.settle()
            if number % 3 == 0:
                await self._mend(session, files[0])
            await self._edit(self._chance.sample(self._words.files, 3))
            self._sandbox.environment["GIT_AUTHOR_DATE"] = self._clock().isoformat()
            self._sandbox.git("add", "--all")
            self._sandbox.git("commit", "--quiet", "-m", self._words.some(6), "-m", self._words.some(30))

    async def settle(self) -> Status:
        while (status := await self._service.status(self.caller, requests.Request())).pending:
            await anyio.sleep(_POLL_S)
        return status

    def _converse(self, session: str, files: list[str], said: list[str]) -> None:
        """Through the spool, as hooks tell it when the daemon is slow to answer."""
        for turn in range(_TURNS):
            file = self._chance.choice(files)
            prompt = said[turn] if turn < len(said) else self._words.request(file)
            steps = [] if turn else [self._step(session, "start")]
            steps.append(self._step(session, "prompt", text=prompt))
            for _ in range(_TOOL_CALLS - 1):
                touched = self._chance.choice(self._words.files if self._chance.random() < 0.7 else files)
                steps.append(self._step(session, "after_tool", files=[touched], writes=touched in files))
            steps.append(self._step(session, "after_tool", command=self._chance.choice(_JOBS), failed=False))
            steps.append(self._step(session, "stop", text=self._words.closing(file)))
            for step in steps:
                spool.put(self._sandbox.home, spool.scrubbed(cast("Any", step)))

    async def _mend(self, session: str, file: str) -> None:
        name, what = self._words.name(), self._words.some(5)
        before, after = (
            f"  return order.{name}.total;\n",
            f"  return order.{name}?.total ?? {what.split()[0]};\n",
        )

        async def tell(**fields: object) -> None:
            step = self._step(session, "after_tool", deadline=time.time() + 60, **fields)
            await self._service.hook(self.caller, requests.Hook(step=step))
            await self.settle()

        text = f"export function {name}(order) {{\n{before}}}\n"
        self._write(file, text)
        await tell(command="pnpm test", failed=True, output=_FAILURE.format(file=file, what=what, name=name))
        self._write(file, text.replace(before, after))
        await tell(files=[file], writes=True, edits=[{"file": file, "old": before, "new": after}])
        await tell(command="pnpm test", failed=False)

    async def _edit(self, files: list[str]) -> None:
        for file in files:
            path = self._sandbox.project / file
            text = path.read_text() if path.exists() else ""
            self._editor.tell(Opened(path, text))
            for _ in range(math.ceil(_EDITOR_EVENTS / 2 / len(files))):
                self._clock.time += timedelta(seconds=20)
                saved = f"{text}// {self._words.some(8)}\n"
                self._write(file, saved)
                self._editor.tell(Saved(path, saved))
                names = [self._words.name() for _ in range(self._chance.randint(1, 4))]
                errors = [Diagnostic(message=f"Cannot find name '{name}'.", code="2304") for name in names]
                self._editor.tell(Diagnosed(path, errors))
                self.events += 2
            await self._editor.flush()
            self._editor.tell(Closed(path))

    def _write(self, file: str, text: str) -> None:
        path = self._sandbox.project / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def _step(self, session: str, step_type: str, **fields: object) -> dict[str, Any]:
        self.events += 1
        self._clock.time += timedelta(seconds=10)
        step = {
            "id": f"{self._chance.getrandbits(64):x}",
            "type": step_type,
            "time": self._clock().timestamp(),
        }
        return step | {"agent": "codex", "session": session, "folder": self.caller.folder} | fields
