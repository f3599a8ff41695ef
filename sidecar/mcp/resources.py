"""The `memory://` resources: a list for each lasting kind, and each memory by id."""

from mcp import types

from sidecar.mcp import tools
from sidecar.model import requests
from sidecar.model.errors import UnknownMemory
from sidecar.model.memory import Kind
from sidecar.model.requests import Caller
from sidecar.service.service import Service

MIME_TYPE = "text/plain"
_SCHEME = "memory://"
_LISTS = {
    f"{kind}s": kind
    for kind in (Kind.FACT, Kind.PREFERENCE, Kind.STYLE, Kind.COMMAND, Kind.DECISION, Kind.TASK)
}

RESOURCES = [
    types.Resource(
        uri=f"{_SCHEME}{name}",
        name=name,
        description=f"The {name} remembered for this project, newest first",
        mime_type=MIME_TYPE,
    )
    for name in _LISTS
]
TEMPLATES = [
    types.ResourceTemplate(
        uri_template=f"{_SCHEME}{{id}}", name="memory", description="One memory in full", mime_type=MIME_TYPE
    )
]


async def read(service: Service, caller: Caller, uri: str) -> str:
    if not uri.startswith(_SCHEME):
        raise UnknownMemory(f"sidecar's resources start with {_SCHEME}")
    name = uri.removeprefix(_SCHEME).rstrip("/")
    if name in _LISTS:
        return await tools.lookup(
            service, caller, requests.Lookup(kind=_LISTS[name], limit=requests.MAX_HITS)
        )
    return await tools.fetch(service, caller, requests.Fetch(ids=(name,)))
