"""Steps that are not yet stored: a file each, named so that they sort by time.

A hook writes one when the daemon does not answer. The daemon writes one before it does answer, and
deletes it once it has learned from it.
"""

from __future__ import annotations

import json
import os

from sidecar.client.home import Home
from sidecar.client.hooks.words import opts_out, own_words
from sidecar.client.redaction import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Step

MAX_STEPS = 10_000
SUFFIX = ".json"


def scrubbed(step: Step) -> Step:
    """All of a step that may reach the disk: no secrets, no injected text and no file's contents."""
    kept = step.copy()
    kept.pop("edits", None)
    output = kept.pop("output", "")
    if text := own_words(kept.pop("text", "")):
        if step["type"] == "prompt" and opts_out(text):
            kept["is_private"] = True
        else:
            kept["text"] = redact(text)
    if command := step.get("command"):
        from sidecar.client.runs import job_of
        from sidecar.client.shell import hides_status

        kept["command"] = redact(command)
        if output and (step.get("failed", True) or hides_status(command)) and job_of(command):
            kept["output"] = redact(own_words(output))
    return kept


def put(home: Home, step: Step) -> str:
    """Write a scrubbed step, and return its file's name. Putting it again leaves one."""
    home.create()
    if len(os.listdir(home.spool)) >= MAX_STEPS:
        raise OSError(0, f"the spool is full, at {MAX_STEPS:,} steps")
    name = f"{int(step['time'] * 1e6):020}-{step['id']}{SUFFIX}"
    draft = os.path.join(home.spool, f"{name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(json.dumps(step).encode())
    os.replace(draft, os.path.join(home.spool, name))
    return name


def names(home: Home) -> list[str]:
    """Oldest first."""
    try:
        return sorted(name for name in os.listdir(home.spool) if name.endswith(SUFFIX))
    except OSError:
        return []
