"""Turning back, once, a command that breaks a rule of the user's, or else warning of it."""

from __future__ import annotations

from sidecar.client.home import Home
from sidecar.client.hooks.breaches import breaks
from sidecar.client.hooks.marks import is_first_breach
from sidecar.client.wrapper import MAX_CHARS, unwrap, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Answer, Step

_RULES_SHOWN = 3
_BREAKS = "This command breaks a standing rule:"
_REPEAT = "It was turned back this once. If it is meant all the same, running it again goes through."


def judge(home: Home, step: Step, answer: Answer) -> tuple[str, str]:
    """The context to give, and the reason for a refusal."""
    context, command = answer["context"], step.get("command", "")
    refuses = answer["refuses"] and step["type"] == "before_tool" and step.get("can_refuse", False)
    broken = [rule for rule in answer["rules"] if breaks(command, rule["bans"])][:_RULES_SHOWN]
    if not broken or not (refuses or step.get("hears")):
        return context, ""
    lines = [_BREAKS, *(rule["line"] for rule in broken)]
    told = wrap([*lines, _REPEAT] if refuses else lines + unwrap(context))
    if len(told) >= MAX_CHARS or not is_first_breach(home, step):
        return context, ""
    return ("", told) if refuses else (told, "")
