"""Whether a commit finishes a task. Closing one wrongly hides work, so a likeness is not enough."""

import re
from functools import lru_cache

from sidecar.model.graph import Entity, EntityType
from sidecar.model.memory import Memory
from sidecar.recall.graph.fixing import issues_closed_by
from sidecar.recall.graph.names import named_in
from sidecar.recall.terms import telling_terms, terms_of

_FLAGS = re.ASCII | re.IGNORECASE
_UNFINISHED = (
    r"\b(?:wip|revert|draft|partial(?:ly)?|part \d|part of|towards?|start(?:ed|ing)?|begin|prepare"
    r"|groundwork|scaffold|stub|skeleton|placeholder|todo|first (?:step|pass)|not yet|attempt|try|plan)\b"
    r"|^(?:fixup|squash)!|部分|初步|准备|未完成|回滚"
)
# What is said around a task, and what says only that something was done.
_AROUND = (
    r"\b(?:before|after|once|when|so that|because|since|by (?:next|the end|\w+day))\b.*|[.;] .*|[，。].*"
)
_PLAIN = """
    still need must should remember don t forget todo later next week sprint eventually point please i we
    add implement support create make write wrote written do done finish complete get set up new now also
    feat fix chore refactor perf
"""
_UNDOING = "remove drop delete disable deprecate kill retire rid"
# A commit that only tests or documents a thing has not made it.
_ABOUT = "test doc document documentation spec benchmark example comment log logging"
_SHARE = 0.75


def why_it_finishes(commit: Memory, task: Memory) -> str:
    """Empty if it does not."""
    subject, message = commit.title, commit.text[:2000]
    if any(found.lower() not in task.text.lower() for found in re.findall(_UNFINISHED, subject, _FLAGS)):
        return ""
    if task.id in message:
        return "it names the task"
    issues = _issues_in(task.text[:2000])
    if issues & issues_closed_by(message):
        return "it closes the task's issue"
    if issues and (named := _issues_in(message)) and issues.isdisjoint(named):
        return ""
    asked, done = _point_of(task.title), _point_of(subject) | set(terms_of(" ".join(commit.files[:5])))
    said = _point_of(subject)
    undoing, about = _terms(_UNDOING), _terms(_ABOUT)
    if bool(asked & undoing) != bool(said & undoing) or (said & about and not asked & about):
        return ""
    asked -= undoing.union(terms_of(" ".join(issue.name for issue in issues)))
    numbers = {term for term in asked if term.isdigit()}
    # A subject may be terser than the task, unless it speaks of something else in the place of the rest.
    share = _SHARE if said - undoing <= asked else 1
    is_done = len(asked & said) >= min(2, len(asked)) and len(asked & done) >= share * len(asked)
    is_telling = len(asked) >= 2 or asked == said - undoing
    return "it says the same" if asked and is_done and is_telling and numbers <= done else ""


@lru_cache(maxsize=4096)
def _point_of(title: str) -> frozenset[str]:
    words = re.sub(_AROUND, "", title, flags=_FLAGS)
    return telling_terms(words) - _terms(_PLAIN)


@lru_cache
def _terms(words: str) -> frozenset[str]:
    return frozenset(terms_of(words))


def _issues_in(text: str) -> set[Entity]:
    return {entity for entity in named_in(text) if entity.type is EntityType.ISSUE}
