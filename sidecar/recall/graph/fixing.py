"""What a memory fixes."""

import re

from sidecar.model.graph import SWEEPING_FILES, Entity, EntityType
from sidecar.model.memory import Kind, Memory
from sidecar.recall.graph.entities import entities_of, listed_by
from sidecar.recall.graph.names import named_in

_ISSUE = r"[(\[]?(?:(?:issue|ticket|bug) )?[^\s,]{0,200}\d[)\]]?"
_CLOSING = re.compile(
    r"(\bnot |n't |\bnever |\bpart(?:ial)?ly )?\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? "
    rf"({_ISSUE}(?:(?:, and |, ?| and | & ){_ISSUE}){{0,20}})",
    re.IGNORECASE,
)
_SAYS_FIX = re.compile(r"(?:[\w/ -]{1,20}: )?\[?(?:hot|bug)?fix(?:e[sd])?\b", re.IGNORECASE)
_CODE = (EntityType.FILE, EntityType.SYMBOL)


def fixed_by(memory: Memory) -> frozenset[Entity]:
    """For a fix, the code that it changed and the issues that it names. A commit must say that it fixes."""
    changed = frozenset(entity for entity in listed_by(memory) if entity.type in _CODE)
    if memory.kind is Kind.FIX and not memory.is_suppression:
        types = (EntityType.ISSUE, *(() if changed else _CODE))
        return changed.union(entity for entity in entities_of(memory) if entity.type in types)
    if memory.kind is not Kind.COMMIT:
        return frozenset()
    closed = issues_closed_by(memory.text)
    if not (closed or _SAYS_FIX.match(memory.title)) or len(memory.files) >= SWEEPING_FILES:
        return closed
    return closed.union(changed, (one for one in named_in(memory.title) if one.type is EntityType.SYMBOL))


def issues_closed_by(message: str) -> frozenset[Entity]:
    """As in "fixes #12" or "Closes PROJ-4 and PROJ-5", but not "does not fix #12"."""
    lists = (issues for denial, issues in _CLOSING.findall(message) if not denial)
    return frozenset(one for issues in lists for one in named_in(issues) if one.type is EntityType.ISSUE)
