"""What goes to which space, and what becomes of it there."""

import anyio
import pytest

from sidecar.model.memory import Kind, Source, State
from sidecar.model.mirror import MirrorRequest
from sidecar.recall.render import labels
from sidecar.service.syncing import aftermath, schedule
from tests.helpers import PATIENCE_S, Repo
from tests.sync.devices import level
from tests.talk import Talk
from tests.test_packs import add  # noqa: F401
from tests.worker import Worker

pytestmark = pytest.mark.anyio
RULE = "From now on, never use npm in this project; always use pnpm."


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
    assert await laptop.conversations() == [RULE]
    assert (await laptop.status()).project.events == 0  # It learns from its own alone.
    assert [device.name for device in (await desk.sync()).devices] == ["laptop"]
    assert "Start the shop" not in fleet.opened()
    seen = " ".join(f"{path} {path.read_bytes()}" for path in fleet.objects()).replace(str(fleet.remote), "")
    for word in ("typst", "invoices.py", "billing", "British", "pnpm", "desk", "laptop"):
        assert word in fleet.opened() and word not in seen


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
    assert not any(word in fleet.opened() for word in ("British", "salary", "private-session"))

    await bob.update(rule.id, pinned=True)
    await bob.update(claim, text="Invoices are rendered by LaTeX")
    await level(bob, alice)
    ours, theirs = await alice.get(rule.id), await alice.get(claim)
    assert (ours.pinned, ours.author, ours.session) == (True, None, "private-session")
    assert (theirs.author, theirs.source, (await bob.get(claim)).author) == ("Bob", Source.USER, None)

    await alice.record(rule.text.rstrip("."), kind="note")  # It is folded into the rule.
    await level(alice, bob)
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
    await desk.record("Never use npm here")
    for device in (desk, laptop):  # Which syncs the team's space alone.
        await device.join(team, name="Alice")
    await level(desk, laptop, bob)
    assert [(await bob.get(ours)).author, (await laptop.get(theirs)).author] == ["Alice", "Bob"]
    assert await laptop.everything() == await desk.everything() and len(await bob.everything()) == 3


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


async def test_memories_made_apart_are_judged_once_they_meet_and_those_judged_already_are_not(
    fleet, monkeypatch
):
    desk, laptop = await fleet.linked("desk", "laptop")
    both = [await desk.record(f"The API listens on port {port}") for port in (8080, 9090)]
    await desk.update(both[0], state="active")
    earlier = await desk.record("Always use tabs for indentation")
    later = await laptop.record("Never use tabs for indentation")
    twins = [await device.record("Staging is wiped weekly") for device in (desk, laptop)]
    await desk.sync()
    with monkeypatch.context() as patched:
        patched.setattr(aftermath, "reconcile_across", None)
        assert "internal error" in (await laptop.try_to_sync()).error
    await level(laptop, desk)
    assert not [
        c for c in (await laptop.curate("changes", memory=both[0])).changes if "synced" not in c.reason
    ]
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
    monkeypatch.setattr(schedule.Schedule, "is_due", lambda *_, **__: False)
    await desk.record("Staging is wiped weekly")
    await desk.service.wind_down()
    assert "Staging" in fleet.opened()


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

    words = "Rename the billing module for the Zanzibar launch"
    task = await here.add(words)
    await there.do("signal", text=words)
    await level(desk, laptop)
    await desk.forget(task, erase=True)
    await level(desk, laptop)
    assert (await there.board()).signals == []


async def test_an_imported_file_stays_out_of_a_team_and_retires_nothing_of_its(fleet):
    alice, bob = await fleet.linked("Alice", "Bob", team=True)
    claim = await bob.as_agent().record("The API listens on port 8080")
    pinned = await bob.record("Always use tabs for indentation")
    await bob.update(pinned, pinned=True)
    await level(bob, alice)
    await alice.follow("CLAUDE.local.md", "- The API listens on port 9090\n")
    await alice.record("Never use tabs for indentation")
    await level(alice, bob)
    assert "port 9090" not in fleet.opened() and await bob.states(claim, pinned) == [State.ACTIVE] * 2
    assert len(await alice.doubts()) == 2


async def test_a_file_that_both_devices_import_is_followed_by_each(fleet):
    desk, laptop = await fleet.add("desk"), await fleet.add("laptop")
    kept, dropped = "- Invoices are rendered by typst\n", "- Staging is wiped weekly\n"
    await desk.follow("CLAUDE.md", f"{kept}{dropped}- The desk has a GPU for training\n")
    await laptop.follow("CLAUDE.md", kept + dropped)
    await laptop.join(await desk.init(fleet.remote))
    await level(desk, laptop)
    assert (await laptop.follow("CLAUDE.md", kept)).withdrawn == 1
    await level(laptop, desk)
    current = [memory.text for memory in await desk.memories() if memory.origin]
    assert sorted(current) == ["Invoices are rendered by typst", "The desk has a GPU for training"]


async def test_the_mirror_leaves_to_git_the_files_of_what_came_through_sync(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    for device in (desk, laptop):
        await device.service.mirror(device.caller, MirrorRequest(action="on"))
    name = await desk.record("Invoices are rendered by typst")
    for text in ("Invoices are rendered by typst", "Invoices are rendered by LaTeX"):
        await desk.update(name, text=text)
        await level(desk, laptop)
        for device in (desk, laptop):
            await device.settle()
        Repo(desk.folder).commit("Remember")
        Repo(laptop.folder).git("pull", "--quiet", desk.folder)
        assert (await laptop.settle()).problems == [] and Repo(laptop.folder).git("status", "--short") == ""
    await level(laptop, desk)
    assert await desk.everything() == await laptop.everything() and await desk.texts() == [text]


async def test_upkeep_and_pins_do_not_decide_between_edits(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    note, name = (
        await desk.record("Staging is at host alpha", kind="note"),
        await desk.record("Jobs use Redis"),
    )
    await level(desk, laptop)
    await desk.update(note, text="Staging is at host bravo")
    await desk.update(name, text="Jobs use Postgres")
    for _ in range(4):
        laptop.clock.advance(86_400)
        await laptop.get(note)
    assert (await laptop.curate("consolidate")).facts == 1
    await laptop.update(name, text="Jobs use SQS")
    desk.clock.advance(86_400 * 9)
    await desk.update(name, pinned=True)
    await level(desk, laptop)
    assert (await desk.get(note)).kind is Kind.FACT
    assert [(await desk.get(one)).text for one in (note, name)] == [
        "Staging is at host bravo",
        "Jobs use SQS",
    ]


async def test_a_packs_memory_travels_only_while_it_is_in_the_users_words(fleet, add):  # noqa: F811
    desk, laptop = await fleet.linked("desk", "laptop")
    [memory] = (await add(desk, {"a.md": "Charge a card three times at most"})).added
    assert (await desk.sync()).sent == 0
    await desk.update(memory.id, text="Charge twice")
    change = await desk.last_change()
    await level(desk, laptop)
    assert await laptop.texts() == ["Charge twice"]
    await desk.curate("undo", change=change.id)
    await level(desk, laptop)
    assert [await desk.texts(), await laptop.texts()] == [[memory.text], []]
