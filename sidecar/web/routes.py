"""The API: one row for each operation. Requests are served from this table, and documented from it."""

from collections.abc import Awaitable, Callable
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from sidecar.model import coordination, insights, packs, requests, results
from sidecar.model.graph import Graph
from sidecar.model.memory import Memory
from sidecar.model.paging import import_of
from sidecar.model.requests import Caller
from sidecar.service.service import Service

PREFIX = "/api/v1"

Handler = Callable[[Service, Caller, Any], Awaitable[object]]


class Route(Struct, frozen=True):
    method: Literal["GET", "POST", "PATCH", "DELETE"]
    path: str
    name: str
    summary: str
    request: type[requests.Request]
    """Its fields come from the path, then from the query or, for POST and PATCH, from a JSON body."""
    result: type
    handle: Handler
    status: int = 200

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH")


class Session(Struct, frozen=True, kw_only=True):
    token: str
    project: str | None
    """The folder that the token stands for."""
    version: str


class Removal(requests.ById, frozen=True, kw_only=True):
    erase: bool = False


def _on(method: str) -> Handler:
    find = attrgetter(method)
    return lambda service, caller, request: find(service)(caller, request)


async def _fetch_one(service: Service, caller: Caller, request: requests.ById) -> Memory:
    fetched = await service.fetch(caller, requests.Fetch(ids=(request.id,), project=request.project))
    return fetched.memories[0]


async def _remove(service: Service, caller: Caller, request: Removal) -> results.Forgotten:
    forget = requests.Forget(ids=(request.id,), erase=request.erase, project=request.project)
    return await service.forget(caller, forget)


async def _import(service: Service, caller: Caller, request: requests.Entries) -> results.Imported:
    numbered = dict(enumerate(request.entries, start=1))
    return await service.import_entries(caller, import_of(numbered, request.project))


def _also_posted(route: Route) -> list[Route]:
    """A long text does not fit in a URL."""
    return [route, replace(route, method="POST", name=f"{route.name}_by_post")]


# fmt: off
ROUTES = [
    Route("GET", "/memories", "list", "List memories, newest first",
          requests.Browse, results.Listed, _on("insights.browse")),
    Route("POST", "/memories", "record", "Remember something",
          requests.Record, results.Written, _on("record"), status=201),
    Route("GET", "/memories/{id}", "fetch", "Read a memory, which counts as a use of it",
          requests.ById, Memory, _fetch_one),
    Route("PATCH", "/memories/{id}", "update", "Change, pin, archive or restore a memory",
          requests.Edit, results.Written, _on("update")),
    Route("DELETE", "/memories/{id}", "forget", "Archive a memory or, with `erase`, delete it for good",
          Removal, results.Forgotten, _remove),
    Route("GET", "/memories/{id}/detail", "detail", "A memory with its sources and history",
          requests.ById, insights.Detail, _on("insights.detail")),
    *_also_posted(Route("GET", "/recall", "recall", "Search by words and meaning",
                        requests.Search, results.Recalled, _on("recall"))),
    Route("GET", "/lookup", "lookup", "What is known about a file, an entity or a commit",
          requests.Lookup, results.Listed, _on("lookup")),
    Route("GET", "/graph", "graph", "The graph around a file, an entity or a memory",
          requests.Graph, Graph, _on("graph")),
    *_also_posted(Route("GET", "/context", "context", "A brief for a task",
                        requests.Preview, results.Brief, _on("preview"))),
    *_also_posted(Route("GET", "/brief", "brief", "Exactly what a new conversation would be told",
                        requests.NextBrief, results.Brief, _on("next_brief"))),
    Route("POST", "/capture", "capture", "Learn from steps of a program's conversation",
          requests.Capture, results.Captured, _on("capture"), status=202),
    Route("GET", "/conversations", "conversations", "List the conversations that can be replayed",
          requests.Conversations, insights.Conversations, _on("insights.conversations")),
    Route("GET", "/conversations/{id}", "timeline", "All that happened during a conversation",
          requests.ById, insights.Timeline, _on("insights.timeline")),
    Route("GET", "/review", "review", "What waits for a person's word",
          requests.Request, insights.Review, _on("insights.review")),
    Route("POST", "/review", "settle", "Say which of two memories holds",
          requests.Settle, results.Doubts, _on("curation.settle")),
    Route("GET", "/coordination", "board", "The agents at work, their leases and signals, and the open tasks",
          requests.Request, coordination.Board, _on("coordination.board")),
    Route("POST", "/coordination", "coordinate", "Lease, release, signal, or add, claim or close a task",
          coordination.KeyedCoordinate, coordination.Coordinated, _on("coordination.coordinate")),
    Route("GET", "/changes", "changes", "The audit log, newest first",
          requests.Changes, results.Changes, _on("curation.changes")),
    Route("POST", "/changes/{change}/undo", "undo", "Undo a change",
          requests.Undo, results.Undone, _on("curation.undo")),
    Route("POST", "/import", "import", "Add many memories at once, all or none",
          requests.Entries, results.Imported, _import),
    Route("GET", "/export", "export", "One page of a scope's memories, in every state",
          requests.Export, results.ExportPage, _on("export")),
    Route("GET", "/packs", "packs", "List the packs of the project and of the user scope",
          requests.Request, packs.Packs, _on("curation.packs")),
    Route("DELETE", "/packs/{name}", "remove_pack", "Remove a pack",
          packs.RemovePack, packs.PackChange, _on("curation.remove_pack")),
    Route("GET", "/projects", "projects", "List the projects",
          requests.Request, results.KnownProjects, _on("insights.projects")),
    Route("GET", "/status", "status", "Counts, unfinished work and problems",
          requests.Request, results.Status, _on("status")),
    Route("GET", "/health", "health", "Check each connected tool",
          requests.Request, insights.Health, _on("insights.health")),
    Route("GET", "/trends", "trends", "Growth and use, by day",
          requests.Trends, insights.Trends, _on("insights.trends")),
    Route("POST", "/pause", "pause", "Stop capturing, in every project",
          requests.Request, results.Paused, _on("pause")),
    Route("POST", "/resume", "resume", "Capture again",
          requests.Request, results.Paused, _on("resume")),
]
# fmt: on
