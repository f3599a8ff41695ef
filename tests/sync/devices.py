"""Several services, each with a home, a clone and a clock of its own, and a look into their remote."""

from pathlib import Path

import anyio
import msgspec
from msgspec.structs import replace

from sidecar.capture.importers import documents
from sidecar.capture.importers.haul import Place
from sidecar.client.home import Home
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.memory import Scope, Source
from sidecar.model.paging import import_of
from sidecar.rpc.server import _SPACES
from sidecar.service.service import open_service
from sidecar.sync.spaces import bundles
from sidecar.sync.spaces.invites import read_invite
from tests.helpers import Api, Clock

BY_HAND = "[sync]\ninterval_seconds = 0\n[curate]\nautomatic = false\n"


class Device(Api):
    def __init__(self, name, home, folder, settings=BY_HAND):
        self.name, self.home, self.folder, self.clock = name, Home(str(home)), folder, Clock()
        self.home.create()
        Path(self.home.settings).write_text(settings)
        self._open = None

    async def start(self, tasks):
        """In a task of its own, so that devices can be stopped in any order."""

        async def live(task_status):
            try:
                async with open_service(self.home, self.clock) as service:
                    task_status.started(service)
                    await stopping.wait()
            finally:
                stopped.set()

        stopping, stopped = self._open = anyio.Event(), anyio.Event()
        super().__init__(await tasks.start(live), self.folder, Source.USER)

    async def stop(self):
        stopping, stopped = self._open
        stopping.set()
        await stopped.wait()

    async def ask(self, action, **arguments):
        request_type, handle = _SPACES[f"sync_{action}"]
        return await handle(self.service.spaces, self.caller, decode(arguments, request_type))

    async def init(self, remote, **arguments):
        invited = await self.ask("init", url=remote.as_uri(), **{"name": self.name, **arguments})
        assert invited.space.error is None
        return invited.invite

    async def join(self, invite, **arguments):
        [space] = (await self.ask("join", invite=invite, **{"name": self.name, **arguments})).spaces
        assert space.error is None
        return space

    async def try_to_sync(self):
        return (await self.ask("now")).spaces[0]

    async def sync(self):
        return (await self.sync_all())[0]

    async def sync_all(self):
        spaces = (await self.ask("now")).spaces
        assert [(space.error, space.problems) for space in spaces] == [(None, [])] * len(spaces)
        return spaces

    async def everything(self):
        """By id, in every state and both scopes, but for what each device reads from git."""
        found = {}
        for scope in Scope:
            offset = 0
            while offset is not None:
                page = await self.service.export(self.caller, requests.Export(scope=scope, offset=offset))
                found |= {memory.id: memory for memory in page.memories if memory.source is not Source.GIT}
                offset = page.next_offset
        return found

    async def texts(self):
        return sorted(memory.text for memory in (await self.everything()).values())

    async def conversations(self):
        listed = await self.service.insights.conversations(self.caller, requests.Conversations())
        return [conversation.title for conversation in listed.conversations]

    async def follow(self, name, text):
        """As `sidecar import` does with a file of instructions."""
        (self.folder / name).write_text(text)
        haul = documents.read(self.folder / name, Place(self.folder, frozenset()))
        request = replace(import_of(dict(enumerate(haul.entries, 1))), key=haul.key, is_whole=True)
        return await self.service.import_entries(self.caller, request)

    async def doubts(self):
        return (await self.curate("doubts")).pairs


class Fleet:
    def __init__(self, tasks, folder, repo):
        self.tasks, self.folder, self.repo, self.remote = tasks, folder, repo, folder / "remote"
        self.devices = []

    async def add(self, name, **options):
        clone = self.folder / name / f"{name}-clone"
        self.repo.git("clone", "--quiet", self.repo.path, clone)
        self.devices.append(device := Device(name, self.folder / name / "home", clone, **options))
        await device.start(self.tasks)
        return device

    async def linked(self, *names, team=False, **options):
        first, *others = [await self.add(name, **options) for name in names]
        self.invite = await first.init(self.remote, team=team)
        for other in others:
            await other.join(self.invite)
        return first, *others

    def objects(self):
        return sorted((self.remote / read_invite(self.invite).id).glob("*"))

    def opened(self):
        return opened(self.invite, self.remote)


async def level(*devices):
    """Sync them in turn until none has anything more to send or take."""
    for _ in range(8):
        spaces = [space for device in devices for space in await device.sync_all()]
        if not any(space.sent + space.received for space in spaces):
            return
    raise AssertionError("they never come to rest")


def opened(invite, remote):
    """All that someone with the key can read in a folder."""
    space = read_invite(invite)
    return "\n".join(
        repr(
            msgspec.msgpack.decode(
                msgspec.msgpack.encode(bundles.decrypt(space, path.name, path.read_bytes()))
            )
        )
        for path in (remote / space.id).iterdir()
    )
