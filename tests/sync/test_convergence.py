"""Random lives of three devices. Each has a folder of its own, and files pass between those unreliably.

SIDECAR_TESTS_SEEDS=100 runs more of them.
"""

import os
import random
from contextlib import suppress

import pytest

from sidecar.model.errors import InvalidInput, NotFound
from sidecar.model.memory import State
from sidecar.sync.spaces import exchange
from sidecar.sync.spaces.invites import read_invite
from tests.sync.devices import opened

pytestmark = pytest.mark.anyio
STEPS = 50


def names_in(folder):
    return {path.name for path in folder.glob("*")}


class World:
    def __init__(self, fleet, seed):
        self.fleet, self.chance = fleet, random.Random(seed)
        self.folders, self.known = {}, {}
        self.said, self.replaced, self.forgotten = {}, set(), set()

    async def begin(self):
        for name in "abc":
            device = await self.fleet.add(name)
            device.clock.advance(self.chance.uniform(-1, 1) * 86_400 * 30)
            root = self.fleet.folder / f"folder-{name}"
            if name == "a":
                self.invite = await device.init(root)
            self.folders[device], self.known[device] = root / read_invite(self.invite).id, set()
            if name != "a":
                self.copy(self.fleet.devices[0], device)
                await device.join(self.invite, url=root.as_uri())

    def words(self, memory_id=None):
        """Unlike any others, so that the judge leaves them alone."""
        text = " ".join("".join(self.chance.choices("bcdfgklmnprstvz", k=7)) for _ in range(3))
        self.said[text] = memory_id
        return text

    def copy(self, source, target, share=1.0):
        """As Syncthing would: deletions and new files arrive, some of them, and some cut short."""
        there, here = self.folders[source], self.folders[target]
        here.mkdir(parents=True, exist_ok=True)
        for device in (source, target):
            self.known[device] |= names_in(self.folders[device])
        for name in sorted(self.known[source]):
            old, new, luck = here / name, there / name, self.chance.random()
            is_longer = new.exists() and old.exists() and new.stat().st_size > old.stat().st_size
            if luck <= share and not new.exists():
                old.unlink(missing_ok=True)
                self.known[target].add(name)
            elif new.exists() and (is_longer or name not in self.known[target]) and luck <= share + 0.15:
                old.write_bytes(new.read_bytes()[: None if luck <= share else 40])

    async def step(self):
        chance = self.chance
        device, other = chance.sample(self.fleet.devices, 2)
        action = chance.choices(
            ["record", "edit", "mark", "forget", "move", "settle", "sync", "pass on", "empty", "clock"],
            [8, 25, 8, 4, 3, 4, 20, 25, 1, 2],
        )[0]
        # Of the first few, so that edits often meet.
        memories = [m for m in (await device.everything()).values() if not m.successor]
        memory = chance.choice(sorted(memories, key=lambda m: list(self.said).index(m.text))[:3] or [None])
        if action == "record" or memory is None:
            text = self.words()
            self.said[text] = await device.record(text, scope=chance.choice(["project", "project", "user"]))
        elif action == "edit":
            self.replaced.add(memory.text)
            await device.update(memory.id, text=self.words(memory.id))
        elif action == "mark":
            changes = [
                {"pinned": not memory.pinned},
                {"tags": [device.name]},
                {"state": "archived"},
                {"state": "active"},
            ]
            await device.update(memory.id, **chance.choice(changes))
        elif action == "forget":
            self.forgotten |= set((await device.forget(memory.id, erase=True)).ids)
        elif action == "move":
            with suppress(InvalidInput, NotFound):
                await device.curate("move", ids=[memory.id], scope="user")
        elif action == "settle":
            for doubt in (await device.doubts())[:1]:
                keep = chance.choice(["earlier", "later", "both"])
                self.replaced |= {doubt.later.text} if keep == "earlier" else set()
                await device.curate("settle", ids=[doubt.earlier.id, doubt.later.id], keep=keep)
        elif action == "clock":
            device.clock.advance(chance.uniform(-1, 1) * 86_400)
        elif action == "empty":
            for path in self.folders[device].glob("*"):
                path.unlink()
        else:
            assert (await device.try_to_sync()).error is None
            if action == "pass on":
                self.copy(device, other, chance.choice([0.5, 1]))
                assert (await other.try_to_sync()).error is None

    async def heal(self):
        devices = self.fleet.devices
        for _ in range(12):
            before = [names_in(folder) for folder in self.folders.values()]
            moved = 0
            for device in devices:
                for other in devices * 2:
                    self.copy(other, device)
                space = await device.try_to_sync()
                moved += space.sent + space.received + len(space.problems) + bool(space.error)
            if not moved and all(names == before[0] for names in before):
                return
        raise AssertionError("they never come to rest")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIDECAR_TESTS_SEEDS", 2))))
async def test_devices_converge_and_lose_nothing_but_what_was_forgotten(fleet, monkeypatch, seed):
    monkeypatch.setattr(exchange, "RECORDS_PER_BUNDLE", 12)
    monkeypatch.setattr(exchange, "MOST_SMALL_BUNDLES", 5)
    world = World(fleet, seed)
    await world.begin()
    for _ in range(STEPS):
        await world.step()
    await world.heal()

    first, remote = fleet.devices[0], world.folders[fleet.devices[0]].parent
    await (await fleet.add("late")).join(world.invite, url=remote.as_uri())
    everything, doubts = await first.everything(), await first.doubts()
    for device in fleet.devices[1:]:
        assert await device.everything() == everything
        assert {doubt.earlier.id for doubt in await device.doubts()} == {doubt.earlier.id for doubt in doubts}

    gone = world.forgotten
    texts = {memory.text for memory in everything.values()}
    assert {text for text, name in world.said.items() if name not in gone} - world.replaced <= texts
    assert not gone & everything.keys()
    readable = opened(world.invite, remote)
    assert not [name for name in gone if f"'id': '{name}'" in readable]
    assert len(doubts) == sum(memory.state is State.SUPERSEDED for memory in everything.values())
