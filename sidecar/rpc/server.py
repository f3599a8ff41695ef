"""One request at a time on each connection, each answered before the next is read."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from sidecar.client.transport import INVALID_REQUEST, METHOD_NOT_FOUND, Message, encode, error_reply
from sidecar.model import requests, sync
from sidecar.model.backups import BackUp, Restore
from sidecar.model.coordination import KeyedCoordinate
from sidecar.model.errors import code_of, field_of
from sidecar.model.mirror import MirrorRequest
from sidecar.model.packs import AddPack, ChooseForPack, RemovePack
from sidecar.model.requests import Caller
from sidecar.service.channel import Channel, explain
from sidecar.service.curating.curation import Curation
from sidecar.service.service import Service
from sidecar.service.syncing.spaces import Spaces

Handlers = Mapping[str, Callable[[Caller, Any], Awaitable[object]]]

_METHODS: dict[str, tuple[type[requests.Request], Callable[[Service, Caller, Any], Awaitable[object]]]] = {
    "back_up": (BackUp, lambda service, *asked: service.safekeeping.back_up(*asked)),
    "backups": (requests.Request, lambda service, *asked: service.safekeeping.backups(*asked)),
    "brief": (requests.NextBrief, Service.next_brief),
    "board": (requests.Request, lambda service, caller, request: service.coordination.board(caller, request)),
    "browse": (requests.Browse, lambda service, caller, request: service.insights.browse(caller, request)),
    "capture": (requests.Capture, Service.capture),
    "check": (requests.Request, Service.check),
    "choose_for_pack": (ChooseForPack, Service.choose_for_pack),
    "context": (requests.Preview, Service.preview),
    "coordinate": (KeyedCoordinate, lambda service, *asked: service.coordination.coordinate(*asked)),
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
    "restore": (Restore, lambda service, *asked: service.safekeeping.restore(*asked)),
    "resume": (requests.Request, Service.resume),
    "status": (requests.Request, Service.status),
    "update": (requests.Edit, Service.update),
}
_CURATION: dict[str, tuple[type[requests.Request], Callable[[Curation, Caller, Any], Awaitable[object]]]] = {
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
_SPACES: dict[str, tuple[type[requests.Request], Callable[[Spaces, Caller, Any], Awaitable[object]]]] = {
    "sync_init": (sync.Init, Spaces.init),
    "sync_invite": (sync.Choice, Spaces.invite),
    "sync_join": (sync.Join, Spaces.join),
    "sync_leave": (sync.Leave, Spaces.leave),
    "sync_now": (requests.Request, Spaces.now),
    "sync_status": (requests.Request, Spaces.status),
}


async def serve(channel: Channel, service: Service, caller: Caller, of_daemon: Handlers) -> None:
    """`of_daemon` are the methods that concern the daemon itself, and not the memories."""
    async for line in channel:
        await channel.send(encode(await _answer(line, service, caller, of_daemon)))


async def _answer(line: bytes, service: Service, caller: Caller, of_daemon: Handlers) -> Message:
    try:
        message = json.loads(line)
        request_id, method = message["id"], str(message["method"])
    except (ValueError, RecursionError, KeyError, TypeError):
        return error_reply(None, INVALID_REQUEST, "expected a JSON-RPC request with an id and a method")
    if method in _METHODS:
        request_type, handle = _METHODS[method][0], partial(_METHODS[method][1], service)
    elif method in _CURATION:
        request_type, handle = _CURATION[method][0], partial(_CURATION[method][1], service.curation)
    elif method in _SPACES:
        request_type, handle = _SPACES[method][0], partial(_SPACES[method][1], service.spaces)
    elif method in of_daemon:
        request_type, handle = requests.Request, partial(of_daemon[method])
    else:
        return error_reply(request_id, METHOD_NOT_FOUND, f"unknown method {method[:40]!r}")
    try:
        result = await handle(caller, requests.decode(message.pop("params", None), request_type))
    except Exception as error:
        refusal = error_reply(request_id, *explain(error, method))
        refusal["error"]["data"] = {"code": code_of(error), "field": field_of(error)}
        return refusal
    return {"jsonrpc": "2.0", "id": request_id, "result": msgspec.to_builtins(result)}
