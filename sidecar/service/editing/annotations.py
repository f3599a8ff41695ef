"""What an editor shows beside the code. Every call blocks, and none needs the model."""

import re
import textwrap
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from sidecar.capture.drafts import relative_path
from sidecar.capture.privacy import is_private
from sidecar.capture.syntax import Outline
from sidecar.curate.anchors import looks_like_code
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import CURRENT_STATES, WRITTEN_KINDS, Filter, Kind, Memory, State
from sidecar.model.requests import Record
from sidecar.model.text import fenced, shorten
from sidecar.recall.candidates import Search
from sidecar.recall.search import find
from sidecar.recall.terms import terms_of
from sidecar.service.bank import Bank
from sidecar.service.workspace import Workspace

_MAX_MEMORIES = 50
_MENTIONS = 8
_SYMBOL_HITS = 10
_MIN_QUERY_CHARS = 3


def about_symbol(workspace: Workspace, path: str, source: str, line: int, name: str) -> list[Memory]:
    """Those anchored to it, and those that mention a name too odd to be a word. The newest first."""
    if workspace.project is None:
        return []
    bank, file = workspace.project.bank, relative_path(path, workspace.root)
    homes = workspace.standings.by_symbol.get(name, {})
    here = (
        Outline(file, source).enclosing(line) if any("." in symbol for _, symbol in homes.values()) else None
    )
    defined = here.path if here and here.name == name and here.lines.start == line else None

    def is_meant(home: str, symbol: str) -> bool:
        if defined is not None:
            return (home, symbol) == (file, defined)
        is_imported = re.search(rf"\b{re.escape(PurePosixPath(home).stem)}\b", source)
        return home == file or looks_like_code(name) or name[:1].isupper() or bool(is_imported)

    anchored = [memory_id for memory_id, place in homes.items() if is_meant(*place)]
    mentioning = _mentioning(bank, name) if looks_like_code(name) else []
    mention = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])", re.ASCII)
    found = bank.store.get(dict.fromkeys(anchored[-_MAX_MEMORIES:] + mentioning))
    meant = [one for one in found if one.id in anchored or (one.id not in homes and mention.search(one.text))]
    memories = list(map(workspace.standings.apply, meant))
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
    search = Search(query=query[:200], wanted=wanted, limit=_SYMBOL_HITS, standings=workspace.standings)
    hits = find(banks, search, None)
    # A picker searches as one types, so the last word may be only begun.
    begun = [
        memory.id
        for bank in banks
        for memory in bank.store.newest(replace(wanted, title=query.strip()), _SYMBOL_HITS)[0]
    ]
    ids = list(dict.fromkeys([*(hit.id for hit in hits if not hit.weak), *begun]))[:_SYMBOL_HITS]
    found = {memory.id: workspace.standings.apply(memory) for bank in banks for memory in bank.store.get(ids)}
    return [found[memory_id] for memory_id in ids if memory_id in found]


def selection(workspace: Workspace, path: Path, source: str, first: int, selected: str) -> Record:
    """A note that holds some selected code, which starts on the line `first`."""
    if not selected.strip():
        raise InvalidInput("nothing is selected")
    if "\0" in selected:
        raise InvalidInput("the selection is not text")
    # The whole file is redacted, because a selection can start in the middle of a key or a private span.
    source, selected = (re.sub(r"\r\n?", "\n", text) for text in (source, selected))
    count = selected.rstrip().count("\n") + 1
    file = relative_path(str(path), workspace.root)
    outline = Outline.redacted(file, source)
    lines, redacted = (text.split("\n")[first : first + count] for text in (source, outline.text))
    code = textwrap.dedent(selected if lines == redacted else "\n".join(redacted)).strip("\n")
    if is_private(file, workspace.exclude):
        raise InvalidInput(f"{file} is a file that sidecar never captures")
    symbol = outline.enclosing(first)
    place = f"`{symbol.path}` in {file}" if symbol else file
    return Record(
        title=shorten(code, 100), text=f"From {place}:\n{fenced(code, path.suffix[1:])}", files=(file,)
    )


def _mentioning(bank: Bank, name: str) -> list[str]:
    """The latest that hold the whole name in some spelling. A fix's diff is full of names it is not about."""
    whole = terms_of(name)[-1:]
    keys = [key for keys, _ in bank.keywords.match(whole).postings.values() for key in keys.tolist()]
    heads = filter(None, map(bank.store.catalog.head_at, keys))
    return [head.memory for head in heads if head.kind in WRITTEN_KINDS and head.kind is not Kind.FIX][
        -_MENTIONS:
    ]
