"""One request at a time on each connection, each answered before the next is read."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import msgspec

from sidecar.client.transport import INVALID_REQUEST, METHOD_NOT_FOUND, Message, encode, error_reply, reply
from sidecar.model import requests, sync
from sidecar.model.backups import BackUp, Restore
from sidecar.model.coordination import KeyedCoordinate
from sidecar.model.decoding import decode
from sidecar.model.errors import code_of, field_of
from sidecar.model.mirror import MirrorRequest
from sidecar.model.packs import AddPack, ChooseForPack, RemovePack
from sidecar.model.requests import Caller
from sidecar.service.channel import Channel, explain
from sidecar.service.coordinating.coordination import Coordination
from sidecar.service.curating.curation import Curation
from sidecar.service.safekeeping.safekeeping import Safekeeping
from sidecar.service.service import Service
from sidecar.service.syncing.spaces import Spaces
from sidecar.service.viewing.insights import Insights

_Part = TypeVar("_Part")
_Handler = Callable[[Caller, Any], Awaitable[object]]
_Table = dict[str, tuple[type[requests.Request], Callable[[_Part, Caller, Any], Awaitable[object]]]]
_Bound = dict[str, tuple[type[requests.Request], _Handler]]

# A table for the service, and one for each of its parts.
_METHODS: _Table[Service] = {
    "brief": (requests.NextBrief, Service.next_brief),
    "capture": (requests.Capture, Service.capture),
    "check": (requests.Request, Service.check),
    "choose_for_pack": (ChooseForPack, Service.choose_for_pack),
    "context": (requests.Preview, Service.preview),
    "export": (requests.Export, Service.export),
    "fetch": (requests.Fetch, Service.fetch),
    "forget": (requests.Forget, Service.forget),
    "graph": (requests.Graph, Service.graph),
    "history": (requests.ById, Service.history),
    "hook": (requests.Hook, Service.hook),
    "import": (requests.Import, Service.import_entries),
    "lookup": (requests.Lookup, Service.lookup),
    "mirror": (MirrorRequest, Service.mirror),
    "pause": (requests.Request, Service.pause),
    "recall": (requests.Search, Service.recall),
    "record": (requests.Record, Service.record),
    "replay": (requests.Replay, Service.replay),
    "resume": (requests.Request, Service.resume),
    "status": (requests.Request, Service.status),
    "update": (requests.Edit, Service.update),
}
_CURATION: _Table[Curation] = {
    "add_pack": (AddPack, Curation.add_pack),
    "changes": (requests.Changes, Curation.changes),
    "consolidate": (requests.Request, Curation.consolidate),
    "doubts": (requests.Request, Curation.doubts),
    "erase": (requests.Erase, Curation.erase),
    "find_project": (requests.OtherProject, Curation.find_project),
    "link_project": (requests.OtherProject, Curation.link_project),
    "merge": (requests.Merge, Curation.merge),
    "move": (requests.Move, Curation.move),
    "packs": (requests.Request, Curation.packs),
    "peek": (requests.Fetch, Curation.peek),
    "projects": (requests.Request, Curation.projects),
    "prunable": (requests.Prune, Curation.prunable),
    "prune": (requests.Retire, Curation.prune),
    "remove_pack": (RemovePack, Curation.remove_pack),
    "remove_project": (requests.OtherProject, Curation.remove_project),
    "settle": (requests.Settle, Curation.settle),
    "undo": (requests.Undo, Curation.undo),
}
_SPACES: _Table[Spaces] = {
    "sync_init": (sync.Init, Spaces.init),
    "sync_invite": (sync.Choice, Spaces.invite),
    "sync_join": (sync.Join, Spaces.join),
    "sync_leave": (sync.Leave, Spaces.leave),
    "sync_now": (requests.Request, Spaces.now),
    "sync_status": (requests.Request, Spaces.status),
}
_SAFEKEEPING: _Table[Safekeeping] = {
    "back_up": (BackUp, Safekeeping.back_up),
    "backups": (requests.Request, Safekeeping.backups),
    "restore": (Restore, Safekeeping.restore),
}
_COORDINATION: _Table[Coordination] = {
    "board": (requests.Request, Coordination.board),
    "coordinate": (KeyedCoordinate, Coordination.coordinate),
}
_INSIGHTS: _Table[Insights] = {"browse": (requests.Browse, Insights.browse)}


async def serve(
    channel: Channel, service: Service, caller: Caller, of_daemon: Mapping[str, _Handler]
) -> None:
    """`of_daemon` are the methods that concern the daemon itself, and not the memories."""
    methods: _Bound = {
        **_bound(_METHODS, service),
        **_bound(_CURATION, service.curation),
        **_bound(_SPACES, service.spaces),
        **_bound(_SAFEKEEPING, service.safekeeping),
        **_bound(_COORDINATION, service.coordination),
        **_bound(_INSIGHTS, service.insights),
        **{name: (requests.Request, handle) for name, handle in of_daemon.items()},
    }
    async for line in channel:
        await channel.send(encode(await _answer(line, caller, methods)))


def _bound(table: _Table[_Part], part: _Part) -> _Bound:
    return {name: (request_type, partial(handle, part)) for name, (request_type, handle) in table.items()}


async def _answer(line: bytes, caller: Caller, methods: _Bound) -> Message:
    try:
        message = json.loads(line)
        request_id, method = message["id"], str(message["method"])
    except (ValueError, RecursionError, KeyError, TypeError):
        return error_reply(None, INVALID_REQUEST, "expected a JSON-RPC request with an id and a method")
    if method not in methods:
        return error_reply(request_id, METHOD_NOT_FOUND, f"unknown method {method[:40]!r}")
    request_type, handle = methods[method]
    try:
        result = await handle(caller, decode(message.pop("params", None), request_type))
    except Exception as error:
        refusal = error_reply(request_id, *explain(error, method))
        refusal["error"]["data"] = {"code": code_of(error), "field": field_of(error)}
        return refusal
    return reply(request_id, msgspec.to_builtins(result))
