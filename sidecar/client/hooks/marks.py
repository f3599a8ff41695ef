"""What a hook must know of the hooks before it. Each mark is an empty file, so it needs no daemon."""

from __future__ import annotations

import os
from binascii import crc32
from contextlib import suppress

from sidecar.client.home import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Step


def is_private(home: Home, step: Step) -> bool:
    """Whether the step is in a turn that the user asked to keep out, wherever it goes on to work."""
    mark = _mark(home, step, "private")
    if step["type"] != "prompt" or step.get("subagent"):
        return os.path.exists(mark)
    from sidecar.client.hooks.words import opts_out, own_words

    if opts_out(own_words(step.get("text", ""))):
        _make(home, mark)
        return True
    with suppress(OSError):
        os.unlink(mark)
    return False


def is_first_breach(home: Home, step: Step) -> bool:
    """If the mark cannot be made, the command goes through: it must never be refused for ever."""
    return _make(home, _mark(home, step, " ".join(step["command"].split())))


def _mark(home: Home, step: Step, about: str) -> str:
    name = f"{step.get('session') or step.get('folder')} {about}".encode(errors="replace")
    return os.path.join(home.marks, f"{crc32(name):08x}")


def _make(home: Home, mark: str) -> bool:
    try:
        home.create()
        os.close(os.open(mark, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    return True
