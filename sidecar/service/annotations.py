"""What an editor shows beside the code. Every call blocks, and none needs the model."""

import re
import textwrap
from pathlib import Path

from sidecar.capture.drafts import relative_path
from sidecar.capture.privacy import is_private
from sidecar.capture.syntax import Outline
from sidecar.client.redaction import redact_source
from sidecar.curate.anchors import looks_like_code
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import CURRENT_STATES, WRITTEN_KINDS, Filter, Kind, Memory, State
from sidecar.model.requests import Record
from sidecar.model.text import fenced, shorten
from sidecar.recall.search import search
from sidecar.service.workspace import Workspace

_MAX_MEMORIES = 50
_MENTIONS = 8
_SYMBOL_HITS = 10
_MIN_QUERY_CHARS = 3


def about_symbol(workspace: Workspace, path: str, name: str) -> list[Memory]:
    """Those anchored to it, and those that mention a name too odd to be a word. The newest first."""
    if workspace.project is None:
        return []
    bank, file = workspace.project.bank, relative_path(path, workspace.root)
    is_distinctive = looks_like_code(name) or name[:1].isupper()
    anchored = workspace.standings.by_symbol.get(name, {})
    ids = [memory_id for memory_id, home in anchored.items() if is_distinctive or home == file][
        -_MAX_MEMORIES:
    ]
    # A fix's diff is full of names that it is not about.
    wanted = Filter(kinds=WRITTEN_KINDS - {Kind.FIX})
    hits = search([bank], name, wanted, _MENTIONS, None) if looks_like_code(name) else []
    mention = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])", re.ASCII)
    found = bank.store.get(dict.fromkeys([*ids, *(hit.id for hit in hits if not hit.weak)]))
    memories = [
        workspace.standings.apply(one) for one in found if one.id in anchored or mention.search(one.text)
    ]
    current = [memory for memory in memories if memory.state in CURRENT_STATES]
    return sorted(current, key=lambda memory: (memory.state is State.ACTIVE, memory.time), reverse=True)


def about_file(workspace: Workspace, path: str) -> list[Memory]:
    if workspace.project is None:
        return []
    file = relative_path(path, workspace.root)
    wanted = workspace.among(Filter(kinds=WRITTEN_KINDS, file=file))
    found = workspace.project.bank.store.newest(wanted, _MAX_MEMORIES)[0]
    anchored = workspace.standings.by_file.get(file, ())
    return [workspace.standings.apply(one) for one in found if file in one.files or one.id in anchored]


def matching(workspace: Workspace, query: str) -> list[Memory]:
    """Only sure matches, since they are listed among the code's own symbols."""
    if len(query.strip()) < _MIN_QUERY_CHARS:
        return []
    banks = [held.bank for held in workspace.held]
    wanted = workspace.among(Filter(kinds=WRITTEN_KINDS))
    hits = search(banks, query[:200], wanted, _SYMBOL_HITS, None, workspace.standings)
    ids = [hit.id for hit in hits if not hit.weak]
    found = {memory.id: workspace.standings.apply(memory) for bank in banks for memory in bank.store.get(ids)}
    return [found[memory_id] for memory_id in ids if memory_id in found]


def selection(workspace: Workspace, path: Path, source: str, selected: str) -> Record:
    """A note that holds some selected code."""
    if not selected.strip():
        raise InvalidInput("nothing is selected")
    # The whole file is redacted, because a selection can start in the middle of a key or a private span.
    before = source[: source.find(selected)]
    first, count = before.count("\n"), selected.rstrip().count("\n") + 1
    lines, redacted = (text.split("\n")[first : first + count] for text in (source, redact_source(source)))
    code = textwrap.dedent(selected if lines == redacted else "\n".join(redacted)).strip("\r\n")
    file = relative_path(str(path), workspace.root)
    if is_private(file, workspace.exclude):
        raise InvalidInput(f"{file} is a file that sidecar never captures")
    symbol = Outline(file, source).enclosing(first)
    place = f"`{symbol.path}` in {file}" if symbol else file
    return Record(
        title=shorten(code, 100), text=f"From {place}:\n{fenced(code, path.suffix[1:])}", files=(file,)
    )
