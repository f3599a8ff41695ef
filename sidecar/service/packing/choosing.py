"""Choosing the memories of a new pack, and leaving out of them what is private. Every call blocks."""

import re
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from sidecar.capture.drafts import derive_title
from sidecar.embed.encoder import Encoder
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import WRITTEN_KINDS, Memory, Scope, Source, State
from sidecar.model.packs import MAX_MEMORIES, ChooseForPack, leaves_its_folder
from sidecar.model.requests import MAX_HITS
from sidecar.service import reading
from sidecar.service.workspace import Workspace

_HITS = 10


def choose(
    workspace: Workspace, request: ChooseForPack, encoder: Encoder | None, now: datetime
) -> list[Memory]:
    if not request.ids:
        ids = _matching(workspace, request, encoder, now)
    elif request == ChooseForPack(ids=request.ids, project=request.project):
        ids = list(dict.fromkeys(workspace.require(given)[1] for given in request.ids))
    else:
        raise InvalidInput("give either ids, or a query and filters", "ids")
    if not ids:
        raise InvalidInput("no memories match, so nothing was exported")
    if len(ids) > MAX_MEMORIES:
        raise InvalidInput(f"{len(ids):,} memories match, and a pack holds {MAX_MEMORIES:,}; choose fewer")
    return [_shareable(memory, workspace.root) for memory in workspace.get(ids)]


def _matching(
    workspace: Workspace, request: ChooseForPack, encoder: Encoder | None, now: datetime
) -> list[str]:
    """What is stale, another pack's or of the user scope is not passed on unless it is asked for."""
    wanted = reading.filter_of(workspace, replace(request, state=request.state or State.ACTIVE), None, now)
    wanted = replace(wanted, kinds=wanted.kinds if request.kind else WRITTEN_KINDS, without_packs=True)
    scope = request.scope or Scope.PROJECT
    if request.query is not None:
        limit = min(request.limit or _HITS, MAX_HITS)
        hits = reading.search_in(workspace, scope, request.query, wanted, limit, encoder, now=now)
        return [hit.id for hit in hits if not hit.weak]
    heads = [head for bank in workspace.banks(scope) for head in bank.store.heads(wanted)]
    return [head.memory for head in sorted(heads, key=lambda head: head.time, reverse=True)[: request.limit]]


def _shareable(memory: Memory, root: Path | None) -> Memory:
    if memory.kind not in WRITTEN_KINDS:
        raise InvalidInput(f"{memory.id} is a {memory.kind}, which a pack cannot hold")
    text = _without_local_paths(memory.text, root)
    is_titled = memory.title != derive_title(memory.text)
    return Memory(
        id=memory.id,
        title=_without_local_paths(memory.title, root) if is_titled else derive_title(text),
        text=text,
        kind=memory.kind,
        source=Source.PACK,
        time=memory.time.replace(microsecond=0),
        created=memory.created,
        updated=memory.updated,
        files=tuple(file for file in memory.files if not leaves_its_folder(file)),
        tags=memory.tags,
    )


def _without_local_paths(text: str, root: Path | None) -> str:
    for folder, name in ((root, "."), (Path.home(), "~")):
        if folder and folder.name:
            spellings = "|".join(map(re.escape, {str(folder), folder.as_posix()}))
            text = re.sub(rf"(?<![\w.-])(?:{spellings})(?![\w-]|\.\w)", name, text)
    return text
