"""Timing hooks as an agent meets them: from spawning `sidecar hook` to its exit."""

import json
import subprocess
import sys
from collections.abc import Sequence

from sidecar.cli.measuring.stopwatch import Stopwatch
from sidecar.cli.peer import PeerFailed
from sidecar.cli.sandbox import Sandbox
from sidecar.connect.launcher import Launcher

_RULE = "Always use pnpm, never npm"


class HookTimer:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._hook = [*Launcher.of_this_install(sandbox.home).command, "hook", "claude-code"]
        self._sessions = 0
        sandbox.client.call("record", {"text": _RULE, "kind": "preference", "project": str(sandbox.project)})
        sandbox.settle()

    def time_session(self, watch: Stopwatch, prompt: str) -> None:
        """A bare interpreter, then a start, a prompt and a captured command.

        They take turns, so that a machine whose speed drifts is fair to all of them.
        """
        self._sessions += 1
        self._time(watch, "hook_floor", [sys.executable, "-c", "import json, socket"], b"")
        self.time_event(watch, "hook_start", "SessionStart", expected=_RULE, source="startup")
        self.time_event(watch, "hook_prompt", "UserPromptSubmit", prompt=prompt)
        command = {"command": f"pytest -k case_{self._sessions}"}
        self.time_event(watch, "hook_capture", "PostToolUse", tool_name="Bash", tool_input=command)

    def time_event(
        self, watch: Stopwatch, name: str, event: str, expected: str = "", **fields: object
    ) -> None:
        """In the latest session. The hook's answer must hold what is expected."""
        common = {"session_id": str(self._sessions), "cwd": str(self._sandbox.project)}
        printed = self.time_input(
            watch, name, json.dumps({"hook_event_name": event} | common | fields).encode()
        )
        if expected not in printed:
            raise PeerFailed(f"the {event} hook printed {printed[:200]!r}; run `sidecar doctor`")

    def time_input(self, watch: Stopwatch, name: str, payload: bytes) -> str:
        return self._time(watch, name, self._hook, payload)

    def _time(self, watch: Stopwatch, name: str, command: Sequence[str], payload: bytes) -> str:
        with watch.timing(name):
            printed = subprocess.check_output(command, input=payload, env=self._sandbox.environment)
        return printed.decode()
