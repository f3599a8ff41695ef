"""Telling installs apart. Two from one git URL may have the same version, so their files' times count too."""

from __future__ import annotations

import os

import sidecar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.transport import Message


def installed_at() -> int | None:
    """Of the files that are there now. Every installer writes this one anew. None while it is gone."""
    try:
        return os.stat(sidecar.__file__).st_mtime_ns
    except OSError:
        return None


LOADED = {"version": sidecar.__version__, "installed_at": installed_at()}
"""The install that this process runs, whatever has become of its files."""


def is_replaced() -> bool:
    """Whether other files have taken the place of those that this process loaded."""
    return installed_at() not in (None, LOADED["installed_at"])


def describe() -> Message:
    """For the daemon's greeting."""
    return LOADED | {
        "replaced_in": _folder() if is_replaced() else None,
        "is_removed": installed_at() is None,
    }


def named_in(greeting: Message) -> Message:
    return {name: greeting.get(name) for name in LOADED}


def should_replace(greeting: Message) -> bool:
    """Whether the daemon that this client would start is to take that one's place."""
    if greeting.get("replaced_in") and greeting["replaced_in"] == _folder():
        return True
    if greeting.get("is_removed"):  # However new it is, it can import nothing more.
        return installed_at() is not None
    if named_in(greeting) == LOADED:
        return False
    # Not "is different": two installs would keep replacing each other's daemon. So would a client whose
    # files have changed, since what it starts is not what it is.
    return _rank(greeting) < _rank(LOADED) and installed_at() == LOADED["installed_at"]


def _rank(install: Message) -> tuple[list[int], int]:
    import re

    numbers = [int(number) for number in re.findall(r"\d+", install["version"])[:3]]
    return numbers, install.get("installed_at") or 0


def _folder() -> str:
    return os.path.realpath(os.path.dirname(sidecar.__file__))
