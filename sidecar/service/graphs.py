"""The graph around one name, as nodes and links to print or to draw. Every call blocks."""

from collections.abc import Iterable, Mapping

from sidecar.model import requests
from sidecar.model.graph import Entity, EntityType, Graph, Link, LinkType, Node
from sidecar.model.memory import CURRENT_STATES, EVERY_STATE, Filter, Memory
from sidecar.recall.graph.entities import entities_of, is_short_for
from sidecar.recall.graph.fixing import fixed_by
from sidecar.recall.graph.related import related_by
from sidecar.service.knowing import Subject, entities_named
from sidecar.service.workspace import Workspace


def graph(workspace: Workspace, request: requests.Graph) -> Graph:
    """The name is an entity's if any memory mentions one, and else a memory's id or the start of one."""
    drawing = _Drawing(workspace)
    omitted = 0
    limit = min(request.limit, requests.MAX_HITS)
    is_id = any(bank.store.catalog.head(request.name.strip()) for bank in workspace.banks())
    for entity in [] if is_id else entities_named(request.name, workspace):
        if entity.type is EntityType.FILE:
            subject = Subject(workspace, None, workspace.among(Filter(file=entity.name)), [])
        else:
            subject = Subject(workspace, None, workspace.among(Filter()), [entity])
        if subject.total:
            drawing.around_entity(entity, subject, limit)
            omitted += max(0, subject.total - limit)
    if not drawing.centres and (place := workspace.find(request.name)):
        for memory in workspace.get([place[1]]):
            drawing.around_memory(memory)
    return Graph(
        centres=drawing.centres,
        nodes=list(drawing.nodes.values()),
        links=list(drawing.links),
        omitted=omitted,
    )


class _Drawing:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.centres: list[str] = []
        self.nodes: dict[str, Node] = {}
        self.links: dict[Link, None] = {}

    def around_entity(self, entity: Entity, subject: Subject, limit: int) -> None:
        spellings = subject.spellings_of(entity)
        fullest = [one for one in spellings if not any(is_short_for(one, other) for other in spellings)]
        is_unambiguous = len(fullest) == 1 and (
            is_short_for(entity, fullest[0]) or entity.name.lower() == fullest[0].name.lower()
        )
        centre = self._entity(fullest[0] if is_unambiguous else entity)
        self.centres.append(centre)
        memories = subject.memories(limit)
        related = {one.entity for one in related_by(memories, spellings | {entity})}
        for memory in memories:
            fixes = not fixed_by(memory).isdisjoint(spellings)
            self._link(self._memory(memory), LinkType.FIXES if fixes else LinkType.MENTIONS, centre)
            self._mentions(memory, entities_of(memory) & related)
        self._succession({memory.id: memory for memory in memories})
        for one in subject.companions(entity) if entity.type is EntityType.FILE else ():
            self._link(centre, one.link, self._entity(one.entity), one.count)

    def around_memory(self, memory: Memory) -> None:
        self.centres.append(self._memory(memory))
        self._mentions(memory, entities_of(memory))
        self._succession({memory.id: memory})

    def _mentions(self, memory: Memory, entities: Iterable[Entity]) -> None:
        fixed = fixed_by(memory)
        for entity in sorted(entities):
            link = LinkType.FIXES if entity in fixed else LinkType.MENTIONS
            self._link(self._memory(memory), link, self._entity(entity))

    def _succession(self, memories: Mapping[str, Memory]) -> None:
        """What they supersede, and what supersedes them."""
        retired = Filter(states=EVERY_STATE - CURRENT_STATES)
        stores = (bank.store for bank in self._workspace.banks())
        older = self._workspace.get(
            name for store in stores for name in store.succeeded_by(memories, retired)
        )
        for memory in [*older, *memories.values()]:
            for successor in self._workspace.get([memory.successor]) if memory.successor else ():
                self._link(self._memory(successor), LinkType.SUPERSEDES, self._memory(memory))

    def _link(self, source: str, link: LinkType, target: str, count: int = 1) -> None:
        self.links[Link(source, link, target, count)] = None

    def _entity(self, entity: Entity) -> str:
        node = Node(id=f"{entity.type}:{entity.name}", type=entity.type, name=entity.name)
        return self.nodes.setdefault(node.id, node).id

    def _memory(self, memory: Memory) -> str:
        node = Node(
            id=f"memory:{memory.id}",
            type="memory",
            name=memory.id,
            title=memory.title,
            kind=memory.kind,
            state=memory.state,
            time=memory.time,
            pack=memory.pack,
        )
        return self.nodes.setdefault(node.id, node).id
