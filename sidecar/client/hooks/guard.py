"""Turning back, once, a command that breaks a rule of the user's, or else warning of it."""

from __future__ import annotations

import os
from binascii import crc32

from sidecar.client.home import Home
from sidecar.client.hooks.breaches import breaks
from sidecar.client.wrapper import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Answer, Step

_RULES_SHOWN = 3
_BREAKS = "This command breaks a rule that the user stated:"
_REPEAT = "It was turned back this once. If it is meant all the same, running it again goes through."


def judge(home: Home, step: Step, answer: Answer) -> tuple[str, str]:
    """The context to give, and the reason for a refusal."""
    context, command = answer["context"], step.get("command", "")
    refuses = answer["refuses"] and step["type"] == "before_tool" and step.get("can_refuse", False)
    broken = [rule for rule in answer["rules"] if breaks(command, rule["bans"])][:_RULES_SHOWN]
    if not broken or not (refuses or step.get("hears")) or not _is_first_time(home, step):
        return context, ""
    lines = [_BREAKS, *(rule["line"] for rule in broken)]
    if refuses:
        return "", wrap([*lines, _REPEAT])
    return wrap(lines + context.split("\n")[1:-1]), ""


def _is_first_time(home: Home, step: Step) -> bool:
    """Kept in a file, so that it holds whether or not the daemon runs. If that fails, the command goes."""
    told = f"{step.get('session')} {' '.join(step['command'].split())}".encode(errors="replace")
    try:
        home.create()
        os.close(os.open(os.path.join(home.refused, f"{crc32(told):08x}"), os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    return True
