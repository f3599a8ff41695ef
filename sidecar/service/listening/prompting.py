"""What an agent is told unasked: with a prompt, on touching a file, and when a command fails. Blocks."""

import re
from collections.abc import Sequence, Set
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.edits import words_of
from sidecar.capture.outputs import errors_in, failed_tests_in, is_assertion, message_of
from sidecar.capture.signatures import names_in
from sidecar.client.wrapper import MAX_TOKENS, wrap
from sidecar.embed.encoder import Encoder
from sidecar.model.events import Diagnostic
from sidecar.model.memory import RULE_KINDS, Filter, Kind, Memory, Source, State
from sidecar.model.text import count_tokens, shorten
from sidecar.recall.instructions import IsKnown
from sidecar.recall.render import escape, full_text, hit_line, memory_line
from sidecar.recall.terms import share_held
from sidecar.service import reading
from sidecar.service.listening.audience import Listener
from sidecar.service.workspace import Workspace

_OF_A_FILE = [Kind.RISK, Kind.DECISION, Kind.PREFERENCE, Kind.STYLE, Kind.FACT]
_FILES_LOOKED_UP = 5
_MEMORIES_COMPARED = 20
_FIXES_COMPARED = 5
_SPOOLED_FOR = timedelta(minutes=2)
_FIX_CHARS = 1500
_SAME_ERROR = 0.75
_HAS_CODE = re.compile(r"^error\W{1,2}[A-Z]+\d+")  # A compiler's, though it may say "expected".


class Telling(Struct, frozen=True):
    text: str = ""
    ids: Sequence[str] = ()


def for_prompt(
    workspace: Workspace,
    prompt: str,
    listener: Listener,
    is_known: IsKnown,
    limit: int,
    encoder: Encoder | None,
    now: datetime,
) -> Telling:
    """Rules made since the brief, and the best few hits. Weaker ones do not take the place of those shown."""
    lines: dict[str, str] = {}
    if listener.briefed:
        # A brief from the snapshot lacks what was still in the spool.
        wanted = Filter(kinds=RULE_KINDS, source=Source.USER, since=listener.briefed - _SPOOLED_FOR)
        for held in workspace.held:
            rules = held.bank.store.newest(wanted, _MEMORIES_COMPARED)[0]
            standing = map(workspace.standings.apply, rules)
            lines |= {rule.id: memory_line(rule, now) for rule in standing if not is_known(rule)}
    hits = reading.relevant(workspace, prompt, Filter(), 2 * limit, encoder)
    lines |= {hit.id: hit_line(hit, now) for hit in reading.unknown_among(workspace, hits, is_known)[:limit]}
    return _told(
        "Relevant to this prompt",
        dict([pair for pair in lines.items() if pair[0] not in listener.shown][:limit]),
    )


def for_second_thoughts(workspace: Workspace, said: Sequence[str], now: datetime) -> Telling:
    """For "don't remember that", which keeps out its own turn and cannot reach the one before."""
    lines = {memory.id: memory_line(memory, now) for memory in workspace.get(said)}
    return _told("Kept from the prompt before; memory_forget with erase removes it", lines)


def for_files(
    workspace: Workspace, files: Sequence[str], shown: Set[str], is_known: IsKnown, limit: int, now: datetime
) -> Telling:
    if workspace.project is None:
        return Telling()
    found: dict[str, Memory] = {}
    for file in files[:_FILES_LOOKED_UP]:
        wanted = Filter(
            kinds=frozenset(_OF_A_FILE),
            covers=file,
            derived_states=workspace.standings.states,
            anchored_in_file=frozenset(workspace.standings.by_file.get(file, ())),
        )
        for memory in workspace.project.bank.store.newest(wanted, _MEMORIES_COMPARED)[0]:
            if memory.id not in shown and not is_known(workspace.standings.apply(memory)):
                found[memory.id] = workspace.standings.apply(memory)
    best = sorted(found.values(), key=lambda m: (m.state is not State.ACTIVE, _OF_A_FILE.index(m.kind)))[
        :limit
    ]
    heading = (
        f"Known about {escape(shorten(files[0], 200))}" if len(files) == 1 else "Known about these files"
    )
    return _told(heading, {memory.id: memory_line(memory, now) for memory in best})


def for_failure(
    workspace: Workspace,
    output: str,
    shown: Set[str],
    is_known: IsKnown,
    encoder: Encoder | None,
    now: datetime,
) -> Telling:
    """One fix, in full. A fix that someone wrote down in their own words need only be relevant."""
    errors = [message_of(error) for error in errors_in(output)]
    if not errors or workspace.project is None:
        return Telling()
    query, fixes = "\n".join(errors), Filter(kinds=frozenset({Kind.FIX}))
    hits = reading.search_in(workspace, None, query, workspace.among(fixes), _FIXES_COMPARED, None)
    known = [fix for fix in workspace.get(hit.id for hit in hits) if _is_for(fix, errors)]
    if hits and not known:
        relevant = reading.relevant(workspace, query, fixes, _FIXES_COMPARED, encoder)
        known = [fix for fix in workspace.get(hit.id for hit in relevant) if not fix.remedy]
    if not known:
        return Telling()
    fix = max(known, key=lambda fix: (not fix.is_suppression, fix.state is State.ACTIVE))
    if fix.id in shown or is_known(fix):
        return Telling()
    cut = f"{fix.text[:_FIX_CHARS]}\n… memory_fetch has the rest." if len(fix.text) > _FIX_CHARS else fix.text
    title = "" if fix.remedy else fix.title  # A captured fix's title only repeats its text.
    files = tuple(shorten(file, 100) for file in fix.files[:_FILES_LOOKED_UP])
    text = full_text(replace(fix, title=title, text=cut, files=files, commits=fix.commits[:1]), now)
    return _told("This failure was fixed before", {fix.id: text})


def _is_for(fix: Memory, errors: Sequence[str]) -> bool:
    said = f"{fix.title}\n{fix.text}"
    if is_assertion(errors[0]) and not _HAS_CODE.search(errors[0]):
        lines = said.split("\n")
        if tests := failed_tests_in(errors):
            return not tests.isdisjoint(failed_tests_in(lines))
        return set(errors) <= set(map(message_of, lines))
    names = names_in(Diagnostic(message=errors[0]))
    return share_held(errors[0], said) >= _SAME_ERROR and 2 * len(names & words_of(said)) >= len(names)


def _told(heading: str, lines: dict[str, str]) -> Telling:
    while count_tokens("\n".join(lines.values())) > MAX_TOKENS - 100:
        lines.popitem()
    return Telling(wrap([f"## {heading}", *lines.values()]), list(lines)) if lines else Telling()
