"""One run of a hook: read the payload, ask the daemon or do without it, answer, and exit 0."""

from __future__ import annotations

import _thread
import json
import os
import time

from sidecar import __version__
from sidecar.client.home import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from sidecar.client.hooks.step import Payload, Step

_LIFE_S = 0.8
_SHARE_FOR_THE_DAEMON = 0.6  # The rest is for doing without it.
_MAX_PAYLOAD_BYTES = 16 * 2**20
_READ_BYTES = 2**20


def hook(arguments: list[str]) -> NoReturn:
    """`[--home PATH] AGENT [EVENT]`. Any other exit code would block the agent's prompt or tool."""
    try:
        life_s = _life_s()
        deadline = time.time() + life_s * _SHARE_FOR_THE_DAEMON
        _thread.start_new_thread(_exit_after, (life_s,))
        has_home = arguments[:1] == ["--home"] and len(arguments) > 1
        home = Home(arguments[1]) if has_home else Home.from_environment()
        agent, event, *_ = [*(word for word in arguments[2 * has_home :] if word[:1] != "-"), "", ""]
        _serve(home, agent.lower(), event, deadline)
    finally:
        os._exit(0)


def _serve(home: Home, agent: str, event: str, deadline: float) -> None:
    from sidecar.client.hooks.agents import NAMES, adapter_for

    if agent not in NAMES:
        os.write(2, f"sidecar hook: name one of these agents: {', '.join(NAMES)}\n".encode())
        return
    if event == "probe":
        _print({"version": __version__, "home": home.path})
        return
    host, problem = agent, ""
    try:
        payload = _read_payload()
        host, adapter = adapter_for(agent, payload) or (agent, None)
        if adapter and (step := adapter.read(payload, event)):
            from sidecar.client.hooks.delivery import deliver

            context, refusal, problem = deliver(home, _placed(step, host, agent), deadline)
            _print(adapter.write(payload, event, context, refusal))
    except _BadPayload as error:
        problem = str(error)
    except Exception as error:
        # Not its message, which may quote the payload.
        problem = f"{type(error).__name__} in the hook"
    _note_heard(home, host, problem)


class _BadPayload(Exception):
    pass


def _read_payload() -> Payload:
    """Returns as soon as the object is whole, since a host may leave the pipe open."""
    content = bytearray()
    while True:
        chunk = os.read(0, _READ_BYTES)
        content += chunk
        if len(content) > _MAX_PAYLOAD_BYTES:
            raise _BadPayload(f"a payload was over {_MAX_PAYLOAD_BYTES >> 20} MB")
        # A pipe that was full has more to come, or else its end.
        if chunk and (not chunk.rstrip().endswith(b"}") or len(chunk) % 4096 == 0):
            continue
        try:
            payload = json.loads(
                content.decode(json.detect_encoding(bytes(content[:4])), "replace"), strict=False
            )
        except (ValueError, RecursionError):
            payload = None
        if isinstance(payload, dict):
            return payload
        if not chunk:
            raise _BadPayload("a payload was not a JSON object")


def _placed(step: Step, host: str, entry: str) -> Step:
    step["agent"] = host
    step["via"] = f"{entry} plugin" if "CLAUDE_PLUGIN_ROOT" in os.environ else entry
    return step


def _print(reply: Payload | str | None) -> None:
    if reply is not None:
        text = reply if isinstance(reply, str) else json.dumps(reply)
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(f"{text}\n".encode(errors="replace"))


def _note_heard(home: Home, agent: str, problem: str) -> None:
    """For `sidecar doctor`, which must tell an idle agent from one whose hooks fail."""
    if not os.path.isdir(home.heard):
        home.create()
    with open(os.path.join(home.heard, agent), "w", encoding="utf-8") as file:
        file.write(problem)


def _life_s() -> float:
    seconds = os.environ.get("SIDECAR_HOOK_SECONDS", "")
    return float(seconds) if seconds.replace(".", "", 1).isdecimal() else _LIFE_S


def _exit_after(seconds: float) -> None:
    time.sleep(seconds)
    os._exit(0)
