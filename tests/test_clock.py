"""A clock that jumps by years. Leases are in `test_coordination.py`, and sync in `sync/test_merging.py`."""

import anyio
import pytest

from sidecar.service import upkeep
from tests.helpers import PATIENCE_S, Clock

pytestmark = pytest.mark.anyio

DAY_S = 86_400
YEARS_S = 10 * 365 * DAY_S


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(upkeep, "_EXPIRE_EVERY_S", 0)


async def leave_idle(api, seconds):
    """Until the project has been consolidated unasked."""
    async with api.service._workspaces.opening(api.caller, None) as workspace:
        seen = api.service._upkeep._curator._seen_of(workspace.project)
    api.service.now.advance(seconds)
    earlier = seen.consolidated
    with anyio.fail_after(PATIENCE_S):
        while seen.consolidated == earlier:
            api.service.now.advance(60)
            api.service._upkeep.wake()
            await anyio.sleep(0.05)


async def held(api, note):
    return *await api.states(note), (await api.status()).project.events > 0


async def test_a_leap_ahead_costs_nothing_unless_it_lasts_a_week(api, desk):
    note = await api.as_agent().record("The audit runs at night", kind="note")
    await desk.open("a.py", "x = 1\n")
    await desk.save("a.py", "x = 2\n")
    await leave_idle(api, DAY_S)
    for seconds in (YEARS_S, 2 * DAY_S, -YEARS_S, YEARS_S + 30 * DAY_S, 6 * DAY_S):
        await leave_idle(api, seconds)
        assert await held(api, note) == ("active", True)
    await leave_idle(api, 2 * DAY_S)
    assert await held(api, note) == ("archived", False)


async def test_a_leap_while_the_daemon_is_stopped_costs_nothing(session):
    clock = Clock()
    for seconds in (DAY_S, DAY_S):
        async with session(now=clock) as api:
            note = await api.as_agent().record("The audit runs at night", kind="note")
            await leave_idle(api, seconds)
        clock.advance(YEARS_S)
    async with session(now=clock) as api:
        assert await api.states(note) == ["active"]


async def test_what_is_said_after_the_clock_goes_back_still_comes_later(api):
    api.service.now.advance(YEARS_S)
    earlier = await api.record("Always use tabs for indentation", kind="preference")
    note = await api.as_agent().record("The audit runs at night", kind="note")
    await api.get(note)
    api.service.now.advance(-YEARS_S)
    later = await api.record("Never use tabs for indentation", kind="preference")
    assert await api.states(earlier, later) == ["superseded", "active"]
    assert later in repr(await api.last_change())
    for _ in range(2):
        await api.get(note)
        await leave_idle(api, 2 * DAY_S)
    assert (await api.get(note)).kind == "fact"


async def test_editing_is_still_folded_after_the_clock_goes_back(api, desk):
    for name, seconds in (("a.py", YEARS_S), ("b.py", -YEARS_S)):
        api.service.now.advance(seconds)
        await desk.open(name, "x = 0\n")
        for number in range(1, 6):
            api.service.now.advance(120)
            await desk.save(name, f"x = {number}\n")
        await leave_idle(api, 2 * DAY_S)
        assert await api.memories(kind="session", file=name)
