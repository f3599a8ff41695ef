"""Handing out tasks, and what they wait for, at the service."""

import msgspec
import pytest
from msgspec.structs import replace

from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import new_memory_id
from sidecar.sync.sheets import read_sheet, write_sheet
from sidecar.sync.versions import changed_parts, version_of, with_parts
from tests.worker import Worker

pytestmark = pytest.mark.anyio


async def test_tasks_are_handed_out_in_order_and_a_repeat_takes_no_other(api):
    one, two, user = Worker(api, "one"), Worker(api, "two"), Worker(api)
    first, second = await one.add("Port the billing module"), await one.add("Port the billing module.")
    last = await one.add("Delete the old modules", first[:6], second)
    assert await two.add("Delete the old modules", second, first) == last
    said = await api.record("Port the billing module", kind="task")
    await api.settle()
    assert await user.awaited() == {first: [], second: [], last: [first, second], said: []}
    await api.forget(said)

    assert {(await one.do("claim", key="resent")).task.id for _ in range(2)} == {first}
    assert [lease.holder for lease in (await two.do("claim", id=first)).leases] == [await one.name()]
    assert not (await two.do("close", id=first)).ok
    assert (await two.do("claim", id=last)).notices == [f"{last} waits for {first}, {second}."]
    assert f'<memory id="{second}">' in await two.tool("claim")
    assert (await user.do("claim")).notices == ["No task is ready: 2 claimed, 1 waiting for others."]

    for _ in range(2):
        api.service.now.advance(20 * 60)
        await one.run("ls")
    assert (await user.do("claim")).task.id == second
    await api.update(second, state="closed")
    assert await user.held() == [first]
    assert (await one.do("close", id=first)).notices == [f"Now ready: {last}."]
    assert (await one.do("close", id=first)).ok and not (await one.do("claim", id=first)).ok
    assert (await one.do("claim")).task.id == last


async def test_what_becomes_of_a_need_and_of_a_cycle(api):
    user = Worker(api)
    archived, erased, merged, heir = [await user.add(f"Port module {number}") for number in range(4)]
    task = await user.add("Ship it", archived, erased, merged)
    with pytest.raises(InvalidInput, match=f"cycle.*: {merged} → {task} → {merged}"):
        await api.update(merged, needs=[task])
    with pytest.raises(InvalidInput, match=f"{task} → {task}"):
        await api.update(task, needs=[task])
    await api.forget(archived)
    await api.forget(erased, erase=True)
    await api.curate("merge", ids=[heir, merged])
    assert await user.awaited() == {heir: [], task: [heir]}
    with pytest.raises(InvalidInput, match=f"{heir} → {task} → {heir}"):
        await api.update(heir, needs=[task])

    a, b, c, absent = (new_memory_id() for _ in range(4))
    needs = {a: b, b: a, c: absent}
    await api.load([{"id": id, "text": id, "kind": "task", "needs": [need]} for id, need in needs.items()])
    assert (await user.do("claim")).task.id == heir
    _, cycle, missing = (await user.do("claim")).notices
    assert "need each other" in cycle and a in cycle and b in cycle
    assert missing.startswith(f"{c} needs {absent}, which is not in this project")
    await user.add("Beyond the cycle", a)
    await api.update(a, needs=[])
    assert (await user.do("claim")).task.id == a

    memory = await api.get(task)
    path = "tasks/open/ship.md"
    read = read_sheet(write_sheet(memory, path), path, api.service.now()).memory
    assert read.needs == msgspec.convert(msgspec.to_builtins(memory), requests.Entry).needs == memory.needs
    edited = replace(memory, needs=(heir,))
    assert with_parts(memory, edited, changed_parts(version_of(memory), version_of(edited))) == edited


async def test_callers_with_no_name_or_key_get_a_task_each(api):
    user = Worker(api)
    tasks = {await user.add(text) for text in ("Port billing", "Port shipping", "Port returns")}
    named = {(await user.do("claim", key="", name="script")).task.id for _ in range(2)}
    unnamed = {(await user.do("claim", key="")).task.id for _ in range(2)}
    assert len(named) == 1 and named | unnamed == tasks
