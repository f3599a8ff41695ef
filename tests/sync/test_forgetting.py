"""How far forgetting travels, and where it must stop."""

import pytest

from sidecar.model.memory import Source
from sidecar.model.mirror import MirrorRequest
from tests.helpers import everything_stored
from tests.sync.devices import level
from tests.talk import Talk

pytestmark = pytest.mark.anyio
LAUNCH = "The launch is secretly called Zanzibar by marketing"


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

    assert "keeps its copy until" in " ".join((await laptop.forget(memory.id, erase=True)).notices)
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
    assert (await laptop.memories(), await laptop.everything(), await laptop.conversations()) == (
        [],
        {},
        [],
    )
    assert not any(word in fleet.opened() for word in ("queued", "Zanzibar"))
    assert not [path for path in (laptop.folder / ".sidecar").rglob("*.md") if "queued" in path.read_text()]


async def test_a_quotation_that_arrives_after_the_forgetting_leaves_no_earlier_version(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    name = await desk.record(LAUNCH)
    await level(desk, laptop)
    talk = Talk(laptop)
    await talk.say("Please tidy the release checklist for Monday")
    await talk.write("notes.txt", "x")
    await talk.stop(f"I tidied the checklist. {LAUNCH}.")
    await laptop.sync()
    await desk.forget(name, erase=True)
    await desk.sync()
    assert "Zanzibar" in "".join(await desk.texts())
    await level(laptop, desk)
    await desk.settle()
    await desk.stop()
    assert "Zanzibar" not in everything_stored(desk.home) + fleet.opened()


async def test_a_restatement_goes_with_its_reworded_heir_on_a_device_that_never_saw_them_alike(fleet):
    desk, laptop = await fleet.linked("desk", "laptop", team=True)
    name = await desk.record(LAUNCH)
    assert await desk.record(f"{LAUNCH.lower()}!") == name
    await desk.update(name, text="Marketing has its own word for it")
    await level(desk, laptop)
    await laptop.forget(name, erase=True)
    assert await laptop.texts() == []


async def test_forgetting_catches_a_memory_that_was_moved_meanwhile(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    name = await desk.record(LAUNCH)
    await level(desk, laptop)
    await desk.curate("move", ids=[name], scope="user")
    await laptop.forget(name, erase=True)
    await level(desk, laptop)
    assert await desk.texts() == await laptop.texts() == [] and "Zanzibar" not in fleet.opened()


async def test_a_teammate_cannot_erase_what_is_personal_nor_guess_what_was_erased(fleet):
    alice, bob = await fleet.linked("Alice", "Bob", team=True)
    await Talk(alice).tell("Why does pnpm run build fail on my salary report?")
    command, taken = await bob.record("pnpm run build", kind="command"), await alice.record(LAUNCH)
    await level(alice, bob)
    await alice.curate("move", ids=[taken], scope="user")
    await bob.forget(command, taken, erase=True)
    await level(alice, bob)
    assert len(await alice.conversations()) == 1 and await alice.titles(scope="user") == [LAUNCH]
    assert "'tombstones': [[" not in fleet.opened() and "'tombstones': []" in fleet.opened()

    [back] = (await alice.curate("move", ids=[taken], scope="project")).memories
    await level(alice, bob)
    assert back.id != taken and await bob.texts() == [LAUNCH]


async def test_forgetting_everything_takes_what_was_just_sent_and_the_cards_of_others(fleet):
    alice, bob = await fleet.linked("Alice", "Bob", team=True, settings="[sync]\ninterval_seconds = 3600\n")
    for text in (LAUNCH, "Staging is wiped weekly", "Invoices are rendered by typst"):
        await bob.record(text, tags=["ops"], kind="decision")
    assert (await bob.curate("consolidate")).cards == 1
    await bob.sync()
    assert "has been cleared" in (await alice.curate("erase", everything=True)).notices[-1]
    assert "Zanzibar" not in fleet.opened()
    await bob.sync()
    assert await bob.texts() == []

    fleet.remote.rename(fleet.folder / "away")
    notice = (await alice.forget(await alice.record(LAUNCH), erase=True)).notices[-1]
    assert "keeps its copy until the next sync" in notice and "is not there" in notice
