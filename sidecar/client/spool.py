"""Steps that are not yet stored: a file each, named so that they sort by time.

A hook writes one when the daemon does not answer. The daemon writes one before it does answer, and
deletes it once it has learned from it.
"""

from __future__ import annotations

import json
import os

from sidecar.client import system
from sidecar.client.home import Home
from sidecar.client.hooks.words import own_words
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
    text, command, output = kept.pop("text", ""), kept.pop("command", ""), kept.pop("output", "")
    if step.get("is_private"):
        kept.pop("files", None)
        return kept
    if text := own_words(text):
        kept["text"] = redact(text)
    if command:
        from sidecar.client.runs import job_of, programs_in
        from sidecar.client.shell import hides_status

        is_job = bool(job_of(command))
        # Any other line may be writing a file, or printing one.
        kept["command"] = redact(command if is_job else f"# {programs_in(command)}")
        if is_job and output and (step.get("failed", True) or hides_status(command)):
            kept["output"] = redact(own_words(output))
    return kept


def name_of(step: Step) -> str:
    return f"{int(step['time'] * 1e6):020}-{step['id']}{SUFFIX}"


def put(home: Home, step: Step) -> None:
    """Write a scrubbed step. Putting it again leaves one."""
    home.create()
    if len(os.listdir(home.spool)) >= MAX_STEPS:
        raise OSError(0, f"the spool is full, at {MAX_STEPS:,} steps")
    name = name_of(step)
    draft = os.path.join(home.spool, f"{name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(json.dumps(step).encode())
    system.replace(draft, os.path.join(home.spool, name))


def names(home: Home) -> list[str]:
    """Oldest first."""
    try:
        return sorted(name for name in os.listdir(home.spool) if name.endswith(SUFFIX))
    except OSError:
        return []
