"""What goes to which space, and what becomes of it there."""

import anyio
import pytest

from sidecar.model import requests
from sidecar.model.memory import Kind, Source, State
from sidecar.model.mirror import MirrorRequest
from sidecar.recall.render import labels
from sidecar.service.syncing import schedule
from tests.helpers import PATIENCE_S, everything_stored
from tests.sync.devices import level
from tests.talk import Talk
from tests.test_coordination import Worker

pytestmark = pytest.mark.anyio
RULE = "From now on, never use npm in this project; always use pnpm."


async def conversations_on(device):
    listed = await device.service.insights.conversations(device.caller, requests.Conversations())
    return [conversation.title for conversation in listed.conversations]


async def test_a_personal_space_carries_everything_and_shows_nothing(fleet):
    desk = await fleet.add("desk")
    await desk.record("Invoices are rendered by typst", files=["src/invoices.py"], tags=["billing"])
    await desk.record("Answer in British English", scope="user")
    await Talk(desk).tell(RULE)
    laptop = await fleet.add("laptop")
    fleet.invite = await desk.init(fleet.remote)
    await laptop.join(fleet.invite)

    assert await laptop.everything() == await desk.everything()
    assert {memory.kind for memory in await laptop.memories()} >= {Kind.SESSION, Kind.COMMIT}
    assert await laptop.found("typst") == await desk.found("typst") != []
    assert await conversations_on(laptop) == [RULE]
    assert (await laptop.status()).project.events == 0  # It learns from its own alone.
    assert [device.name for device in (await desk.sync()).devices] == ["laptop"]
    assert "Start the shop" not in fleet.opened()
    seen = " ".join(f"{path} {path.read_bytes()}" for path in fleet.objects()).replace(str(fleet.remote), "")
    for word in ("typst", "invoices.py", "billing", "British", "pnpm", "shop", "desk", "laptop"):
        assert word in fleet.opened() + "shop" and word not in seen


async def test_a_team_gets_project_knowledge_with_its_author_and_nothing_personal(fleet):
    alice, bob = await fleet.linked("Alice", "Bob", team=True)
    await alice.record("Answer in British English", scope="user")
    talk = Talk(alice, session="private-session")
    await talk.tell(RULE)
    await talk.say("Why is my salary report slow?")
    claim = await alice.as_agent().record("Invoices are rendered by typst")
    await level(alice, bob)

    rule, claimed = sorted((await bob.everything()).values(), key=lambda memory: memory.id == claim)
    assert (rule.author, rule.session, rule.events) == ("Alice", None, ())
    assert "from teammate Alice" in labels(rule, bob.clock())
    assert "an agent's claim, shared by Alice" in labels(claimed, bob.clock())
    assert "from teammate Alice" in await Talk(bob).start()
    assert not any(
        word in fleet.opened() for word in ("British", "salary", "private-session", str(alice.folder))
    )

    await bob.update(rule.id, pinned=True)
    await bob.update(claim, text="Invoices are rendered by LaTeX")
    await level(bob, alice)
    ours, theirs = await alice.get(rule.id), await alice.get(claim)
    assert (ours.pinned, ours.author, ours.session) == (True, None, "private-session")
    assert (theirs.author, theirs.source, (await bob.get(claim)).author) == ("Bob", Source.USER, None)

    await alice.curate("move", ids=[rule.id], scope="user")
    await level(alice, bob)
    assert list(await bob.everything()) == [claim] and "pnpm" not in fleet.opened()


async def test_a_project_in_both_kinds_of_space_passes_changes_through_without_echo(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    bob = await fleet.add("Bob")
    team = await desk.init(fleet.remote, team=True, name="Alice")
    await bob.join(team)
    ours, theirs = (
        await laptop.record("Invoices are rendered by typst"),
        await bob.record("Staging is wiped weekly"),
    )
    await level(laptop, bob, desk)
    await laptop.join(team, name="Alice")
    await level(laptop, bob, desk)
    assert [(await bob.get(ours)).author, (await laptop.get(theirs)).author] == ["Alice", "Bob"]
    assert await laptop.everything() == await desk.everything() and len(await bob.everything()) == 2


@pytest.mark.parametrize(
    ("keep", "current"), [("earlier", ["Postgres"]), ("later", ["SQS"]), ("both", ["Postgres", "SQS"])]
)
async def test_a_lost_edit_waits_for_review_everywhere_and_is_settled_once(fleet, keep, current):
    desk, laptop = await fleet.linked("desk", "laptop")
    name = await desk.record("Jobs are queued in Redis")
    await level(desk, laptop)
    await desk.update(name, text="Jobs are queued in Postgres")
    await laptop.update(name, text="Jobs are queued in SQS")
    await level(desk, laptop)
    for device in (desk, laptop):
        [doubt] = await device.doubts()
        assert (doubt.earlier.text, doubt.later.id) == ("Jobs are queued in Postgres", name)
        assert await device.found("jobs queued") == [name]

    for _ in range(2):
        await laptop.curate("settle", ids=[name, doubt.earlier.id], keep=keep)
    await level(laptop, desk)
    assert await desk.doubts() == []
    assert await desk.titles(kind="fact") == [f"Jobs are queued in {word}" for word in current]
    assert (await desk.get(name)).text.endswith(current[-1])


async def test_memories_made_apart_are_judged_once_they_meet_and_those_judged_already_are_not(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    both = [await desk.record(f"The API listens on port {port}") for port in (8080, 9090)]
    await desk.update(both[0], state="active")
    earlier = await desk.record("Always use tabs for indentation")
    later = await laptop.record("Never use tabs for indentation")
    twins = [await device.record("Staging is wiped weekly") for device in (desk, laptop)]
    await level(desk, laptop)
    assert await laptop.everything() == await desk.everything()
    assert await desk.states(*both, later, twins[0]) == [State.ACTIVE] * 4
    assert await desk.states(earlier, twins[1]) == [State.SUPERSEDED] * 2


async def test_opposite_choices_do_not_retire_both_memories(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    ids = [await desk.record(text) for text in ("Invoices are rendered by typst", "Staging is wiped weekly")]
    await level(desk, laptop)
    await desk.curate("settle", ids=ids, keep="earlier")
    await laptop.curate("settle", ids=ids, keep="later")
    await level(desk, laptop)
    assert await desk.states(*ids) == await laptop.states(*ids) == [State.ACTIVE] * 2
    assert len(await laptop.doubts()) == 1


async def test_fading_stays_here_and_archiving_travels(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    faded = await desk.as_agent().record("The importer was slow last week", kind="note")
    archived = await desk.record("Staging is wiped weekly")
    await level(desk, laptop)
    await desk.forget(archived)
    desk.clock.advance(86_400 * 400)
    await desk.curate("consolidate")
    await level(desk, laptop)
    assert await desk.states(faded, archived) == [State.ARCHIVED] * 2
    assert await laptop.states(faded, archived) == [State.ACTIVE, State.ARCHIVED]


async def test_forgetting_reaches_every_device_and_the_remote_and_outlasts_a_late_edit(fleet):
    desk, laptop, away = await fleet.linked("desk", "laptop", "away")
    secret = "From now on, always call the launch Zanzibar in this project."
    await Talk(desk).tell(secret)
    [memory] = [memory for memory in await desk.memories() if memory.source is Source.USER]
    quoting = await desk.record(f"Notes of the meeting. {memory.text} Nothing else.", kind="note")
    await level(desk, laptop, away)
    await desk.update(quoting, text="Notes of the meeting")
    await level(desk, laptop)
    await away.update(memory.id, text="The launch is Zanzibar, for good")
    late = {path: path.read_bytes() for path in fleet.objects()}

    assert "Other devices" in " ".join((await laptop.forget(memory.id, erase=True)).notices)
    await laptop.sync()
    assert "Zanzibar" not in fleet.opened()
    for path, content in late.items():  # As a slow peer or a restored bucket would bring them back.
        path.write_bytes(content)
    await level(away, desk, laptop)
    assert "Zanzibar" not in fleet.opened()

    new = await fleet.add("new")
    await new.join(fleet.invite)
    assert (await new.load([{"text": memory.text}])).forgotten == 1
    for device in fleet.devices:
        assert (await device.get(quoting)).text == "Notes of the meeting"
        await device.settle()
        await device.stop()
        assert "Zanzibar" not in everything_stored(device.home)


async def test_forgetting_takes_lost_edits_commits_conversations_and_mirror_files_along(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    await laptop.service.mirror(laptop.caller, MirrorRequest(action="on"))
    name = await laptop.record("Jobs are queued in Redis")
    await Talk(laptop).say("What does the Zanzibar module do?")
    await level(laptop, desk)
    for device in (desk, laptop):
        await device.update(name, text=f"Jobs are queued on the {device.name}")
    await level(desk, laptop)
    [commit] = await desk.memories(kind="commit")
    await desk.forget(name, commit.id, erase=True)
    await desk.curate("erase", conversation="s1")
    await level(desk, laptop)
    await laptop.settle()
    assert (await laptop.memories(), await laptop.everything(), await conversations_on(laptop)) == (
        [],
        {},
        [],
    )
    assert not any(word in fleet.opened() for word in ("queued", "Zanzibar"))
    assert not [path for path in (laptop.folder / ".sidecar").rglob("*.md") if "queued" in path.read_text()]


async def test_moving_to_a_new_space_keeps_history_and_shuts_out_who_stayed(fleet):
    desk, laptop, stolen = await fleet.linked("desk", "laptop", "stolen")
    name = await desk.record("Jobs are queued in Redis")
    await level(desk, laptop, stolen)
    await laptop.update(name, text="Jobs are queued in Postgres")
    assert [space.unsent for space in (await laptop.ask("leave")).spaces] == [1]
    await desk.ask("leave", erase=True)
    assert fleet.objects() == [] and (await desk.ask("leave")).spaces == []
    await laptop.join(await desk.init(fleet.remote))
    await level(desk, stolen)
    assert [await device.texts() for device in (desk, stolen)] == [
        ["Jobs are queued in Postgres"],
        ["Jobs are queued in Redis"],
    ]


async def test_changes_travel_unasked_and_count_as_pending_until_then(fleet, monkeypatch):
    monkeypatch.setattr(schedule, "_SETTLE_S", 0)
    desk, laptop = await fleet.linked("desk", "laptop", settings="[sync]\ninterval_seconds = 0.1\n")
    name = await desk.record("Invoices are rendered by typst")
    assert desk.service.spaces.pending == 1
    await desk.settle()
    assert "typst" in fleet.opened()
    with anyio.fail_after(PATIENCE_S):
        while await laptop.found("typst") != [name]:
            await anyio.sleep(0.05)


def test_retries_come_ever_later_up_to_a_limit_and_a_success_starts_afresh():
    timing, now, waits = schedule.Schedule(0), 0, []
    for _ in range(12):
        timing.failed(now)
        waits.append(next(s for s in range(1000) if timing.is_due(now + s, 60, is_behind=True)))
        now += waits[-1]
    assert waits[:8] == sorted(set(waits[:8])) and waits[0] <= 5 and 700 <= waits[-1] <= 900
    timing.succeeded(now)
    assert [timing.is_due(now + s, 60, is_behind=False) for s in (59, 60)] == [False, True]
    assert [timing.is_due(now + s, 60, is_behind=True) for s in (1, 3, 4)] == [False, False, True]


async def test_a_lost_edit_moves_with_its_memory_or_stands_alone_if_that_moved_without_it(fleet):
    alice, bob = await fleet.linked("Alice", "Bob", team=True)
    names = [await alice.record(text) for text in ("Jobs are queued in Redis", "Staging is wiped weekly")]
    await level(alice, bob)
    for name, text in zip(names, ("Jobs are queued by", "Staging is wiped by"), strict=True):
        for device in (bob, alice):
            await device.update(name, text=f"{text} {device.name}")
        await alice.sync()
        await bob.sync()
        if name == names[0]:
            await alice.sync()
        await alice.curate("move", ids=[name], scope="user")
    await level(alice, bob)
    assert await bob.titles(scope="project", state="active") == ["Staging is wiped by Bob", "Start the shop"]
    assert [doubt.earlier.text for doubt in await alice.doubts()] == ["Jobs are queued by Bob"]
    assert "queued" not in fleet.opened()


async def test_what_came_with_the_repository_is_not_sent_until_it_is_reworded(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    await desk.load(
        [{"text": "Use the reflog to find a lost commit", "id": "p000000000", "source": "repository"}]
    )
    await level(desk, laptop)
    assert await laptop.everything() == {}
    await desk.update("p000000000", text="Use the reflog first")
    await level(desk, laptop)
    assert await laptop.texts() == ["Use the reflog first"]


async def test_needs_travel_where_leases_do_not_and_two_devices_can_close_a_cycle(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    here, there = Worker(desk), Worker(laptop)
    first, second = await here.add("Port module 17"), await here.add("Port module 18")
    await here.do("lease", files="a.py")
    await level(desk, laptop)
    await desk.update(first, needs=[second])
    await laptop.update(second, needs=[first])
    await level(desk, laptop)
    assert await here.awaited() == await there.awaited() == {first: [second], second: [first]}
    assert "need each other" in (await there.do("claim")).notices[1]
    assert (await here.held(), await there.held()) == (["a.py"], [])
