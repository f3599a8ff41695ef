"""Identifiers for memories, records, events, projects and devices."""

import hashlib
import os
import re

MIN_PREFIX_CHARS = 4
"""How much of an id may stand for it."""

# No i, l, o or u, which are misread. A leading letter keeps an id from being parsed as a number.
_LETTERS = "abcdefghjkmnpqrstvwxyz"
_ALPHABET = "0123456789" + _LETTERS
_MEMORY_ID = re.compile(f"[{_LETTERS}][{_ALPHABET}]{{9}}")


def new_memory_id() -> str:
    """Short enough to type and cheap in tokens: about 49 bits."""
    return _spell(os.urandom(10))


def commit_memory_id(commit: str) -> str:
    """The same on every device, so a commit never becomes two memories."""
    return derived_memory_id(commit)


def summary_memory_id(conversation: str) -> str:
    return derived_memory_id(f"conversation {conversation}")


def derived_memory_id(name: str) -> str:
    return _spell(hashlib.sha256(name.encode(errors="replace")).digest()[:10])


def is_memory_id(text: str) -> bool:
    return _MEMORY_ID.fullmatch(text) is not None


def new_change_id() -> str:
    return _spell(os.urandom(8))


def new_global_id() -> str:
    return os.urandom(16).hex()


def _spell(entropy: bytes) -> str:
    return _LETTERS[entropy[0] % len(_LETTERS)] + "".join(_ALPHABET[byte % 32] for byte in entropy[1:])
