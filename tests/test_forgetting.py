"""Forgetting by id, conversation and project leaves the words in no file. Linking and removing projects."""

import threading
import time
from pathlib import Path

import msgspec
import pytest
from anyio import to_thread

from sidecar.client import spool
from sidecar.model.errors import UnknownMemory
from sidecar.model.memory import Filter, Scope, State
from sidecar.model.requests import Export, Record
from sidecar.service.curating import curation
from sidecar.service.listening.scribe import Scribe
from tests.helpers import PATIENCE_S, Repo, everything_stored
from tests.talk import Talk

pytestmark = pytest.mark.anyio

RULE = "From now on, always deploy through the zebrafish gateway."


async def test_an_erased_memory_goes_from_all_that_was_made_of_it(session, home):
    async with session() as api:
        secret = "Payouts by Stripe go through the zebrafish ledger"
        memory = await api.record(f"{secret}\n- [ ] audit the zebrafish ledger", kind=None)
        await api.update(memory, text=f"{secret} first\n- [ ] audit the zebrafish ledger", kind="decision")
        assert (
            await api.record(f"{secret.lower()} first.\n- [ ] audit the zebrafish ledger", kind="note")
            == memory
        )
        for text in (
            "Refunds by Stripe take a week",
            "Disputes at Stripe cost a fee",
            "We test Stripe offline",
        ):
            await api.record(text, kind="risk")
        assert (await api.curate("consolidate")).cards == 1

        merged = [
            await api.record(text) for text in ("Invoices are kept ten years", "The okapi vault has them")
        ]
        await api.curate("merge", ids=merged)
        edited = await api.record("Backups go to the quokka bucket, said the vendor", kind="note")
        await api.update(edited, text="Backups are taken by the vendor")
        quoting = await api.record("Never mind that 'Lemur keys rotate' business", kind="note")
        plain = [
            await api.record(text, kind="fact") for text in ("go to the quokka bucket", "Lemur keys rotate")
        ]

        forgotten = await api.forget(memory, merged[1], *plain, erase=True)
        assert f"These say it too, and were left: {quoting}." in forgotten.notices
        assert (await api.get(merged[0])).text == "Invoices are kept ten years"
        assert (await api.load([{"text": "The okapi vault has them", "ref": "new"}])).forgotten == 1
        await api.curate("consolidate")
        assert await api.titles(kind="card") == ["Stripe: 3 risks"]
        await api.settle()
    stored = everything_stored(home)
    assert [word for word in ("zebrafish", "okapi", "quokka", "Invoices") if word in stored] == ["Invoices"]


async def test_a_rule_for_all_projects_goes_from_every_project_and_from_the_spool(session, home, tmp_path):
    rule = "In all my projects, always deploy through the zebrafish gateway."
    async with session() as api:
        await Talk(api.at(Repo.init(tmp_path / "other").path), "there").tell(rule)
        [memory] = await api.memories(scope="user")
    async with session() as api:
        Path(home.settings).write_text("not settings")  # So that the step stays in the spool.
        step = {"id": "ab", "type": "prompt", "time": time.time(), "folder": api.caller.folder, "text": rule}
        spool.put(home, step)
        await api.forget(memory.id, erase=True)
        assert spool.names(home) == []
        await api.settle()
    assert "zebrafish" not in everything_stored(home)


async def test_a_conversation_is_forgotten_whole(session, home):
    async with session() as api:
        began, talk = time.time(), Talk(api, "doomed")
        await talk.tell(RULE)
        await talk.tell("Why does the narwhal importer hang on large files?")
        await Talk(api, "other").tell("From now on, never push straight to main.")
        [rule] = [memory for memory in await api.memories(kind="preference") if "zebrafish" in memory.text]
        preview = await api.curate("erase", conversation=rule.id, dry_run=True)
        assert (len(preview.ids), await api.states(rule.id)) == (2, ["active"])
        assert len((await api.curate("erase", conversation=rule.id)).ids) == 2
        assert (await api.curate("erase", conversation="doomed")).ids == []
        late = {"id": "ab", "type": "prompt", "time": began, "folder": api.caller.folder, "session": "doomed"}
        spool.put(home, late | {"text": "And the narwhal exporter?"})
        await api.settle()
        assert len(await api.memories()) == 2
        with pytest.raises(UnknownMemory, match="no conversation here"):
            await api.curate("erase", conversation="never had")
    stored = everything_stored(home)
    assert [word for word in ("zebrafish", "narwhal", "straight") if word in stored] == ["straight"]


async def test_a_project_is_forgotten_whole_and_stays_so(session, home, repo):
    repo.commit("Add the narwhal importer", {"narwhal.py": "x = 1\n"})
    async with session() as api:
        await Talk(api).tell(RULE)
        await api.load([{"text": "The okapi vault", "ref": "1"}])
        await api.service.record(api.caller, Record(text="Answer briefly", scope="user"))
        await api.curate("erase", everything=True)
        await Talk(api, "again").tell(RULE)
        assert (await api.load([{"text": "The okapi vault", "ref": "1"}])).forgotten == 1
        repo.commit("Start over")
        await api.settle()
        assert await api.titles() == ["Answer briefly", "Start over"]
    stored = everything_stored(home)
    assert [word for word in ("zebrafish", "narwhal", "okapi", "briefly") if word in stored] == ["briefly"]


async def test_projects_are_listed_linked_and_removed(session, home, repo, tmp_path):
    fork = Repo.init(tmp_path / "fork")
    async with session() as api:
        there = api.at(fork.path)
        await api.record("Orders are soft deleted")
        await there.record("The okapi vault keeps invoices")
        await there.forget(await there.record("The zebrafish ledger is secret"), erase=True)
        listed = (await api.curate("projects")).projects
        assert [(p.folders, p.memories, p.is_current) for p in listed] == [
            ([str(fork.path)], 1, False),
            ([str(repo.path)], 1, True),
        ]
        for _ in range(2):
            assert (await api.curate("link_project", other=str(fork.path))).memories == 2
        assert await there.titles() == await api.titles()
        assert (await there.load([{"text": "The zebrafish ledger is secret"}])).forgotten == 1
    async with session() as api:
        [only] = (await api.at(fork.path).curate("projects")).projects
        await api.curate("remove_project", other=only.id[:6])
        assert ((await api.settle()).problems, await api.memories()) == ([], [])
    assert "okapi" not in everything_stored(home)


async def test_erasing_takes_no_more_than_it_must(api, tmp_path):
    there = api.at(Repo.init(tmp_path / "other").path)
    await Talk(there).tell("Why does pnpm test hang on the narwhal importer?")
    await api.forget(await api.record("pnpm test", scope="user"), erase=True)
    assert "narwhal" in (await there.memories(kind="session"))[0].text

    kept, part = [
        await api.record(text) for text in ("Invoices are kept ten years", "The vault holds receipts")
    ]
    await api.curate("merge", ids=[kept, part])
    await api.curate("prune", ids=[part], erase=True)
    assert "The vault holds receipts" in (await api.get(kept)).text

    part = await api.record("Refunds take a week")
    await api.curate("merge", ids=[kept, part], text="Papers stay a decade, and refunds take seven days")
    assert kept in " ".join((await api.forget(part, erase=True)).notices)
    assert "a decade" in (await api.get(kept)).text


async def test_an_old_export_brings_back_nothing_that_quoted_or_repeated_it(api):
    doomed = await api.record("Always pay Stripe through the zebrafish ledger", kind="risk")
    assert await api.record("always pay Stripe through the zebrafish ledger!", kind="risk") == doomed
    for text in ("Refunds by Stripe take a week", "Disputes at Stripe cost a fee"):
        await api.record(text, kind="risk")
    await api.curate("consolidate")
    exported = (await api.service.export(api.caller, Export(scope=Scope.PROJECT))).memories
    await api.update(doomed, text="Payments have a ledger of their own")
    await api.curate("move", ids=[doomed], scope="user")
    await api.forget(doomed, erase=True)
    assert (await api.load(msgspec.to_builtins(exported))).imported == 0
    assert (await api.load([{"text": "Payments have a ledger of their own"}])).forgotten == 1
    assert [m for state in State for m in await api.memories(state=state) if "zebrafish" in m.text] == []


async def test_steps_that_were_being_learned_from_do_not_outlive_the_erasure(session, home, monkeypatch):
    said, has_begun, may_go_on = Scribe._said, threading.Event(), threading.Event()

    def slowly(scribe, step, *arguments):
        if step.type == "stop":
            has_begun.set()
            may_go_on.wait(PATIENCE_S)
        return said(scribe, step, *arguments)

    monkeypatch.setattr(Scribe, "_said", slowly)
    monkeypatch.setattr(curation, "_CATCH_UP_WAIT_S", 0)
    for number, kind in enumerate(("prompt", "stop")):
        step = {"id": str(number), "type": kind, "time": time.time() + number, "session": "s", "text": RULE}
        spool.put(home, step | {"folder": str(Path(home.path).with_name("shop"))})
    async with session() as api:
        await to_thread.run_sync(has_begun.wait, PATIENCE_S)
        [rule] = await api.service.glance(api.caller, lambda seen: seen.project.bank.store.heads(Filter()))
        await api.forget(rule.memory, erase=True)
        may_go_on.set()
        await api.settle()
    assert "zebrafish" not in everything_stored(home)
