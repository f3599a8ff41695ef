"""Restatements, reversals and review; history and undo; tidying by hand."""

import anyio
import pytest

from sidecar.model.errors import InvalidInput, NotFound
from sidecar.model.requests import Record
from sidecar.service import upkeep
from sidecar.service.curating import deferral
from tests.talk import Talk

pytestmark = pytest.mark.anyio

REDIS, POSTGRES = "Jobs are queued in Redis", "Jobs are now queued in Postgres instead of Redis"
ALWAYS, NEVER = "Always squash commits before merging", "Never squash commits before merging"
PORT = "The billing service listens on port {}"


async def test_a_reversal_supersedes_at_once_and_can_be_undone_for_good(api):
    old = await api.record(REDIS, tags=["Queue"])
    await api.update(old, pinned=True)
    written = await api.service.record(api.caller, Record(text=POSTGRES))
    new = written.id
    assert written.superseded == {old: REDIS}
    assert await api.found("where are jobs queued") == [new]
    earlier, later = await api.get(old), await api.get(new)
    assert (earlier.state, earlier.successor, earlier.text) == ("superseded", new, REDIS)
    assert (later.pinned, later.tags) == (True, ("queue",))

    change = await api.last_change()
    assert (change.actor, change.reason.startswith(f"reversed by {new}")) == ("sidecar", True)
    assert change.id in [one.id for one in (await api.curate("changes", memory=new)).changes]
    for _ in range(2):
        assert set((await api.curate("undo", change=change.id[:5])).restored) == {old, new}
    earlier = await api.get(old)
    assert (earlier.state, earlier.successor, earlier.pinned) == ("active", None, True)
    await api.record(POSTGRES)
    assert await api.states(old, new) == ["active", "active"]


async def test_an_agent_is_told_what_it_plainly_supersedes(api):
    agent = api.as_agent()
    old = await agent.record(REDIS)
    written = await api.service.record(agent.caller, Record(text=POSTGRES))
    assert written.superseded == {old: REDIS}


async def test_a_verdict_left_for_later_precedes_a_read_and_outlives_the_daemon(session, monkeypatch):
    monkeypatch.setattr(deferral, "_CLOSEST", 0)
    monkeypatch.setattr(upkeep, "_PAUSE_S", 60)
    monkeypatch.setattr(upkeep, "_JUDGE_WAIT_S", 0)
    monkeypatch.setattr(upkeep, "_LONGEST_HOLD_S", 60)
    async with session() as api:
        agent = api.as_agent()
        await agent.record(REDIS)
        written = await api.service.record(agent.caller, Record(text=POSTGRES))
        assert (written.superseded, await api.found("where are jobs queued")) == ({}, [written.id])
        old, new = await agent.record(ALWAYS), await agent.record(NEVER)
        assert (await api.at(None).status()).work.contradictions == 2
    async with session() as api:
        store = await api.service.glance(api.caller, lambda seen: seen.project.bank.store)
        with anyio.fail_after(20):
            while store.unjudged.has_rows:
                await anyio.sleep(0.02)
        assert await api.states(old, new) == ["superseded", "active"]


async def test_a_chain_of_reversals_left_for_later_leaves_the_last_alone(api, monkeypatch):
    monkeypatch.setattr(deferral, "_CLOSEST", 0)
    monkeypatch.setattr(upkeep, "_PAUSE_S", 60)
    agent = api.as_agent()
    ids = [
        await agent.record(
            "Sessions are stored in Redis behind the load balancer", kind="decision", tags=["web"]
        ),
        await agent.record("We moved from Redis to Memcached because its licence changed", kind="decision"),
        await agent.record("Switched from Memcached to Valkey since persistence matters", kind="decision"),
    ]
    assert await api.states(*ids) == ["superseded", "superseded", "active"]


async def test_going_back_to_the_old_way_reverses_the_reversal(api):
    old, new = await api.record(ALWAYS), await api.record(NEVER)
    assert await api.record(ALWAYS) == old
    assert await api.states(old, new) == ["active", "superseded"]
    # An agent cannot bring the user's old rule back in the user's name.
    await api.as_agent().record(NEVER)
    assert ((await api.get(old)).state, (await api.get(new)).source) == ("active", "agent")
    assert NEVER not in (await api.context()).text.partition("## Conventions")[0]


async def test_a_restatement_strengthens_and_adds_nothing_however_often_it_is_made(api):
    first = await api.record("Always run the linter before you commit")
    [before] = await api.memories()
    assert await api.record("always run the linter before committing!") == first
    changes = len((await api.curate("changes")).changes)
    assert await api.record("always run the linter before committing!") == first
    [after] = await api.memories()
    assert (after.text, after.strength > before.strength) == (before.text, True)
    assert len((await api.curate("changes")).changes) == changes

    claim = await api.as_agent().record(PORT.format(8081))
    stated = await api.record(PORT.format(8081).lower() + ".")
    assert await api.states(claim, stated) == ["superseded", "active"]


async def test_what_is_told_apart_by_ref_file_title_or_scope_stays(api):
    await api.load([{"text": PORT.format(port), "ref": str(port)} for port in (1, 2)])
    for number, more in enumerate([{"files": ["a.py"]}, {"files": ["b.py"]}, {"scope": "user"}], start=3):
        await api.record(f"The timeout is {number}0 seconds", **more)
    for title, count in (("Mailer", 4), ("Indexer", 9)):
        await api.record(f"It runs with {count} workers", title=title)
    assert len(await api.memories()) == 7

    await api.load(
        [{"text": text, "time": f"2026-0{n}-01T00:00:00Z"} for n, text in ((2, POSTGRES), (1, REDIS))]
    )
    assert await api.titles(state="superseded") == [REDIS]


async def test_an_agent_does_not_retire_the_users_word_but_the_user_is_asked(api):
    stated = await api.record(PORT.format(8081))
    claimed = await api.as_agent().record(PORT.format(9090))
    [doubt] = (await api.curate("doubts")).pairs
    assert (doubt.earlier.id, doubt.later.id, (await api.status()).in_doubt) == (stated, claimed, 1)
    assert "the user's own word" in doubt.reason
    for _ in range(2):
        assert (await api.curate("settle", ids=[claimed, stated], keep="later")).pairs == []
    assert await api.states(stated, claimed) == ["superseded", "active"]

    rule, claim = await api.record(ALWAYS), await api.as_agent().record(NEVER)
    await api.curate("settle", ids=[rule, claim], keep="both")
    await api.as_agent().record(NEVER)
    assert ((await api.curate("doubts")).pairs, await api.states(rule, claim)) == ([], ["active", "active"])


async def test_a_rule_reversed_in_conversation_leaves_the_brief(api):
    await Talk(api, "one").tell("From now on, always squash commits before merging.")
    await Talk(api, "two").tell("From now on, never squash commits before merging.")
    rules = (await Talk(api, "three").start()).partition("## Where")[0]
    assert ("never squash" in rules, "always squash" in rules) == (True, False)


async def test_undo_puts_back_only_what_has_not_changed_again(api):
    memory = await api.record("The cache lives in front of the catalogue", kind="fact")
    made = await api.last_change()
    await api.update(memory, text="The cache lives behind the gateway", tags=["edge"])
    edit = await api.last_change()
    await api.as_agent().update(memory, text="An agent's own words")
    await api.curate("undo", change=edit.id)
    now = await api.get(memory)
    assert (now.text, now.source, now.tags) == ("An agent's own words", "agent", ())
    await api.curate("undo", change=made.id)
    assert await api.states(memory) == ["archived"]
    await api.forget(memory, erase=True)
    with pytest.raises(InvalidInput, match="nothing to put back"):
        await api.curate("undo", change=(await api.last_change()).id)
    with pytest.raises(NotFound, match="no change has the id"):
        await api.curate("undo", change="zzzzzz")


async def test_tags_pins_merging_and_moving(api, tmp_path):
    one = await api.record("Invoices are numbered by year", kind="note", tags=["#Billing", "month end"])
    other = await api.record("Credit notes have a series of their own", kind="note", files=["credit.py"])
    assert (await api.get(one)).tags == ("billing", "month-end")
    assert await api.found("invoices credit", tag="BILLING") == [one]

    await api.update(other, pinned=True)
    assert (await api.context()).text.split("\n")[1] == "## Pinned"
    for _ in range(2):
        [merged] = (await api.curate("merge", ids=[one, other])).memories
    assert merged.text == "Invoices are numbered by year\n\nCredit notes have a series of their own"
    assert (merged.files, merged.pinned, await api.states(other)) == (("credit.py",), True, ["superseded"])
    await api.curate("undo", change=(await api.last_change()).id)
    assert len(await api.memories()) == 2

    (tmp_path / "elsewhere").mkdir()
    for scope, seen_elsewhere in (("user", [one]), ("user", [one]), ("project", [])):
        await api.curate("move", ids=[one], scope=scope)
        assert await api.at(tmp_path / "elsewhere").found("invoices") == seen_elsewhere
        assert (await api.get(one)).scope == scope
    with pytest.raises(InvalidInput, match="was a move"):
        await api.curate("undo", change=(await api.last_change()).id)


async def test_an_agent_gains_neither_the_users_name_nor_their_pin(api):
    agent = api.as_agent()
    archived = await api.record("Never run git push", kind="preference")
    await agent.forget(archived)
    await agent.update(archived, state="active")
    assert (await api.get(archived)).source == "user"
    await api.forget(archived)
    await agent.record("Never run git push", kind="preference")

    reversed_, pinned = await api.record(ALWAYS), await api.record(NEVER)
    await agent.update(reversed_, state="active")
    await api.update(pinned, pinned=True)
    await agent.update(pinned, text="Merge as you please")
    assert {(memory.source, memory.pinned) for memory in await api.memories()} == {("agent", False)}


async def test_what_is_said_again_counts_though_it_went_stale_or_was_edited(api, repo):
    repo.commit(
        "Add totals", {"order.py": "def compute_total(order):\n    return sum(order.lines) + order.tax\n"}
    )
    memory = await api.record("Always call `compute_total` after a discount")
    repo.commit("Drop totals", {"order.py": "x = 1\n"})
    await api.settle()
    assert await api.states(memory) == ["stale"]
    assert await api.record("always call `compute_total` after a discount!") == memory
    assert await api.states(memory) == ["active"]

    await Talk(api, "one").tell("Remember that the staging port is 8080.")
    [port] = await api.found("staging port", kind="fact")
    await api.update(port, text="the staging port is 9090.")
    await Talk(api, "two").tell("Remember that the staging port is 8080.")
    assert await api.titles(kind="fact") == ["the staging port is 8080."]
