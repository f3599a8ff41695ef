"""Episodes, what recurs, cards, tasks, fading and pruning."""

import anyio
import pytest

from sidecar.capture.drafts import draft
from sidecar.capture.extraction.kinds import classify
from sidecar.curate.finishing import why_it_finishes
from sidecar.model.errors import InvalidInput
from sidecar.model.requests import Entry, Record
from sidecar.model.times import utc_now
from tests.helpers import PATIENCE_S
from tests.talk import Talk

pytestmark = pytest.mark.anyio
DAY_S = 86400


@pytest.mark.parametrize(
    ("text", "kind", "tasks"),
    [
        ("Use pnpm, never npm", "preference", []),
        ("We chose Postgres over Redis because we need transactions", "decision", []),
        ("The API rate limit is 100 requests per minute", "fact", []),
        ("Users need to verify their email before they can order", "fact", []),
        ("Careful: running migrations twice corrupts the ledger table", "risk", []),
        ("Run `make seed` to fill the dev database", "command", []),
        ("Fixed the flaky login test by awaiting the redirect", "fix", []),
        ("Read through the auth module this morning", "note", []),
        ("From `total` in a.py:\n```py\n# TODO: never call this; the fix is elsewhere\n```", "note", []),
        ("TODO: add retries. They should back off.", "task", []),
        ("待办：给导出接口加上分页", "task", []),
        ("Decision: keep the monolith. TODO: split the config.", "decision", ["split the config."]),
        ("Meeting\n- [ ] fix CI\n- [x] ship it\n- [ ] bump node", "note", ["fix CI", "bump node"]),
        (
            "Moved auth.\n\nNext steps:\n- drop the table\n- tell mobile",
            "note",
            ["drop the table", "tell mobile"],
        ),
    ],
)
def test_text_without_a_kind_is_classified(text, kind, tasks):
    assert classify(text) == (kind, tasks)


@pytest.mark.parametrize(
    ("task", "message", "is_finished"),
    [
        ("We still need to add retries to the webhook sender", "feat: retry in the webhook sender", True),
        ("Upgrade React to 19 before the release", "Upgrade React to 19", True),
        ("Remove the legacy exporter", "Drop legacy exporter", True),
        ("Look into the slow report, see #41", "Cache totals\n\nFixes #41", True),
        ("给导出接口加上分页", "给导出接口加上分页", True),
        ("Add retries to the webhook sender", "WIP: retries in the webhook sender", False),
        ("Add retries to the webhook sender", "Add tests for webhook sender retries", False),
        ("Add retries to the webhook sender", "Remove retries from the webhook sender", False),
        ("Add retries to the webhook sender", "Add retries to the email sender", False),
        ("Add retries to the webhook sender", 'Revert "Add retries to the webhook sender"', False),
        ("Add retries to the invoice webhook sender", "Rename the invoice webhook sender", False),
        ("Upgrade React Router DOM types to 19", "Upgrade React Router DOM types to 18", False),
        ("Look into the slow report, see #41", "Log timings, see #41", False),
        ("Fix the typo in the footer (#7)", "Does not fix #7 yet", False),
        ("Speed up the report, #41", "Speed up the report (#52)\n\nFixes #42", False),
    ],
)
def test_which_commits_finish_a_task(task, message, is_finished):
    commit, task = (draft(Entry(text=text), None, utc_now()) for text in (message, task))
    assert bool(why_it_finishes(commit, task)) == is_finished


async def test_tasks_are_picked_out_and_closed_by_hand_or_by_a_commit(api, repo):
    repo.commit("Add retries to the webhook sender")
    await api.settle()
    text = "We chose hooks because polls are slow.\n- [ ] add retries to the webhook sender\n- [ ] sign them"
    written = await api.service.record(api.caller, Record(text=text))
    retries, signing = written.tasks
    assert (written.kind, await api.states(retries, signing)) == ("decision", ["active", "active"])

    sha = repo.commit("Retry in the webhook sender", {"send.py": "x = 1\n"})
    await api.settle()
    closed = await api.get(retries)
    assert (closed.state, closed.commits) == ("closed", (sha,))
    assert sha[:8] in (await api.last_change()).reason
    repo.git("commit", "--amend", "--message", "feat: retry in the webhook sender")
    await api.settle()
    assert (await api.get(retries)).commits == (repo.git("rev-parse", "HEAD"),)
    repo.git("revert", "--no-edit", "HEAD")
    await api.settle()
    assert await api.states(retries) == ["active"]
    repo.commit("Add retries to the webhook sender")
    await api.settle()
    await api.curate("undo", change=(await api.last_change()).id)
    repo.commit("Tidy")
    await api.update(signing, state="closed")
    assert await api.titles(kind="task") == ["add retries to the webhook sender"]
    with pytest.raises(InvalidInput, match="only a task can be closed"):
        await api.update(written.id, state="closed")


async def test_events_fold_into_episodes_in_idle_time(api, desk, repo):
    talk = Talk(api)
    await talk.say("Rework the invoice layout for the new tax rules")
    await talk.write("layout.py", "x = 1\n")  # And the agent is killed.
    for number in range(6):
        await desk.save(f"src/billing/{'ab'[number % 2]}.py", f"x = {number}\n")
    repo.commit("Round totals once")
    await api.settle()
    assert await api.memories(kind="session") == []

    api.service.now.advance(3600)
    with anyio.fail_after(PATIENCE_S):
        # Looked at from the side, since any request would end the idle time.
        while await api.service.glance(api.caller, lambda seen: seen.project.bank.store.catalog.next_key) < 3:
            await anyio.sleep(0.05)
    editing, conversation = await api.memories(kind="session")
    assert "Worked in the editor on src/billing" in editing.text
    assert "Done: Round totals once" in editing.text
    assert ("invoice layout" in conversation.text, conversation.files) == (True, ("layout.py",))
    assert (await api.curate("consolidate")).episodes == 0


async def test_what_recurs_across_conversations_becomes_a_fact_or_a_procedure(api):
    async def converse(session, subject):
        talk = Talk(api, session)
        await talk.say(f"Why is the {subject} page slow?")
        for command in ("pnpm generate", "pnpm build"):
            await talk.run(command)
        await talk.stop(
            f"I looked at {subject}. The reporting database is a read-only replica. All tests pass now."
        )

    for session in "abc":
        await converse(session, "orders")
    replayed = await api.curate("consolidate")
    assert (replayed.facts, replayed.procedures) == (0, 0)
    for subject in ("invoices", "refunds"):
        await converse(subject, subject)
    done = await api.curate("consolidate")
    assert (done.facts, done.procedures) == (1, 1)
    [fact] = await api.memories(kind="fact")
    assert (fact.text, fact.source) == ("The reporting database is a read-only replica.", "sidecar")
    assert "`pnpm generate`, then `pnpm build`" in " ".join(await api.titles(kind="command"))

    await api.forget(fact.id)
    again = await api.curate("consolidate")
    assert (again.facts, again.procedures) == (0, 0)


async def test_cards_cite_their_sources_and_follow_them(api):
    ids = [
        await api.record(text, kind=kind)
        for kind, text in [
            ("decision", "We take payments with Stripe because it handles tax"),
            ("risk", "Webhooks from Stripe can arrive twice"),
            ("fix", "Signature errors from Stripe went once the raw body was kept"),
            ("decision", "The timeout for Stripe calls is 10 seconds"),
            ("decision", "Images are resized on upload"),
        ]
    ]
    assert (await api.curate("consolidate")).cards == 1
    [card] = await api.memories(kind="card")
    assert card.title == "Stripe: 2 decisions, 1 risk, 1 fix"
    assert set(card.sources) == set(ids[:4])
    assert f"- Webhooks from Stripe can arrive twice ({ids[1]})" in card.text

    await api.record("The timeout for Stripe calls is 30 seconds", kind="decision")
    await api.settle()
    text = (await api.get(card.id)).text
    assert ("30 seconds" in text, "10 seconds" in text) == (True, False)
    await api.forget(*ids[:2])
    assert await api.states(card.id) == ["archived"]
    await api.curate("undo", change=(await api.curate("changes")).changes[1].id)
    await api.curate("consolidate")
    assert await api.states(card.id) == ["active"]
    await api.forget(card.id)
    assert (await api.curate("consolidate")).cards == 0


async def test_memories_fade_unless_fetched_pinned_or_stated(api):
    agent = api.as_agent()
    listed, fetched, pinned = [
        await agent.record(text, kind="note") for text in ("Ran the audit", "Met the vendor", "Drew the plan")
    ]
    decision, stated = (
        await agent.record("Ship weekly", kind="decision"),
        await api.record("Saw it", kind="note"),
    )
    await api.update(pinned, pinned=True)
    await api.load([{"text": "An import from long ago", "time": "2001-01-01T00:00:00Z"}])
    assert (await api.curate("consolidate")).faded == 0

    api.service.now.advance(200 * DAY_S)
    assert listed in await api.found("audit")
    assert (await api.get(fetched)).strength > 0.8
    weak = await api.curate("prunable")
    assert (listed in weak.ids, len(weak.ids), weak.spared) == (True, 2, 2)
    assert (await api.curate("prunable", older_than="10y")).memories[0].text == "An import from long ago"
    assert stated in (await api.curate("prunable", stated_too=True)).ids
    assert (await api.curate("prunable", confidence_below=0.5)).ids == []

    api.service.now.advance(100 * DAY_S)
    await api.curate("consolidate")
    assert await api.states(listed, fetched, pinned, decision, stated) == ["archived", *["active"] * 4]
    change = await api.last_change()
    assert (change.reason.startswith("faded"), change.total) == (True, 2)
    await api.curate("undo", change=change.id)
    assert (await api.curate("consolidate")).faded == 0

    for _ in range(2):
        api.service.now.advance(2 * DAY_S)
        await api.get(fetched)
    await api.curate("consolidate")
    assert (await api.get(fetched)).kind == "fact"
    await api.curate("undo", change=(await api.last_change()).id)
    assert (await api.curate("consolidate")).facts == 0
