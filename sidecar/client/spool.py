"""Steps that are not yet stored: a file each, named so that they sort by time.

A hook writes one when the daemon does not answer. The daemon writes one before it does answer, and
deletes it once it has learned from it.
"""

from __future__ import annotations

import json
import os
import time
from binascii import crc32
from contextlib import suppress

from sidecar.client import system
from sidecar.client.home import Home
from sidecar.client.hooks.words import own_words
from sidecar.client.redaction import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Step

MAX_STEPS = 10_000
MAX_STEPS_OF_A_FOLDER = 5_000
MAX_BYTES = 200 * 2**20
SMALL_STEP_BYTES = 16 * 2**10
"""One of this size is taken however much the others weigh, which spares most hooks adding that up."""
SUFFIX = ".json"
_DROPS_TOLD_FOR_S = 86400


class Full(OSError):
    def __init__(self, limit: str) -> None:
        super().__init__(0, f"the spool is full, at {limit}")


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
        from sidecar.client.jobs import job_of, programs_in
        from sidecar.client.shell import hides_status

        is_job = bool(job_of(command))
        # Any other line may be writing a file, or printing one.
        kept["command"] = redact(command if is_job else f"# {programs_in(command)}")
        if is_job and output and (step.get("failed", True) or hides_status(command)):
            kept["output"] = redact(own_words(output))
    return kept


def name_of(step: Step) -> str:
    return f"{int(step['time'] * 1e6):020}-{step['id']}{_ending_of(step)}"


def put(home: Home, step: Step, *, is_short: bool = False) -> None:
    """Write a scrubbed step. Putting it again leaves one. A spool that `is_short` need not be counted."""
    if not os.path.isdir(home.spool):
        home.create()
    name, content = name_of(step), json.dumps(step).encode()
    if not is_short or len(content) > SMALL_STEP_BYTES:
        _check_room(home, _ending_of(step), len(content))
    draft = os.path.join(home.spool, f"{name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)
    system.replace(draft, os.path.join(home.spool, name))


def names(home: Home) -> list[str]:
    """Oldest first."""
    try:
        return sorted(name for name in os.listdir(home.spool) if name.endswith(SUFFIX))
    except OSError:
        return []


def count_dropped(home: Home) -> None:
    """The count is the file's length, since hooks can append at once without a lock."""
    with open(home.dropped, "ab" if dropped(home) else "wb") as file:
        file.write(b".")


def dropped(home: Home) -> int:
    """How many steps found it full, until a day has passed without one."""
    try:
        status = os.stat(home.dropped)
    except OSError:
        return 0
    return status.st_size if abs(time.time() - status.st_mtime) < _DROPS_TOLD_FOR_S else 0


def _ending_of(step: Step) -> str:
    """The same for all the steps of one folder."""
    return f"-{crc32(ascii(step.get('folder')).encode()):08x}{SUFFIX}"


def _check_room(home: Home, ending: str, size_bytes: int) -> None:
    present = os.listdir(home.spool)
    if len(present) >= MAX_STEPS:
        raise Full(f"{MAX_STEPS:,} steps")
    is_long = len(present) >= MAX_STEPS_OF_A_FOLDER
    if is_long and sum(name.endswith(ending) for name in present) >= MAX_STEPS_OF_A_FOLDER:
        raise Full(f"{MAX_STEPS_OF_A_FOLDER:,} steps from one folder")
    if size_bytes > SMALL_STEP_BYTES:
        for name in present:
            with suppress(FileNotFoundError):
                size_bytes += os.path.getsize(os.path.join(home.spool, name))
        if size_bytes > MAX_BYTES:
            raise Full(f"{MAX_BYTES >> 20} MB")
