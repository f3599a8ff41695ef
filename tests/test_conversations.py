"""What is learned from conversations, and what the next one is told."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from sidecar.client.hooks.step import Step as ToldStep
from sidecar.model.memory import WRITTEN_KINDS
from sidecar.model.steps import Step
from sidecar.service.service import open_service
from tests.helpers import Api, Clock, Repo, everything_stored
from tests.talk import AFTER, BEFORE, ORDER, Talk

pytestmark = pytest.mark.anyio

AUTH = "import { jwtVerify } from 'jose';\n\nexport const requireAuth = (r) => jwtVerify(r.token);\n"
CLOSING = (
    "JWT auth is in place. The middleware is in src/middleware/auth.ts.\n\n"
    "I chose jose over jsonwebtoken because it runs on the edge runtime.\n\n"
    "Next steps:\n- Refresh tokens are not rotated yet"
)


async def kept(api):
    return [memory for memory in await api.memories() if memory.kind in WRITTEN_KINDS]


async def build_auth(talk, echo=""):
    await talk.say(f"{echo}\nAdd JWT auth to the API. We never use default exports.")
    await talk.write("src/middleware/auth.ts", AUTH)
    await talk.mend()
    await talk.stop(f"{CLOSING}\n\n{echo}")
    await talk.say("which algorithm does it use?")
    await talk.stop("It uses HS256.")
    await talk.step("end")


def test_the_daemon_reads_every_field_that_a_hook_can_send():
    assert set(ToldStep.__annotations__) <= set(Step.__struct_fields__)


async def test_what_was_said_once_is_in_the_next_brief(model, api):
    said = ["The order module uses the repository pattern.", "No default exports.", "pnpm, never npm"]
    for number, text in enumerate(said):
        await Talk(api, f"earlier {number}").tell(text)
    assert sorted((m.text, m.source) for m in await kept(api)) == sorted((text, "user") for text in said)
    brief = await Talk(api, "next").start()
    rules = brief.partition("## Standing rules\n")[2].partition("\n##")[0]
    assert "No default exports" in rules and "pnpm, never npm" in rules
    assert "from the user, just now) The order module uses the repository pattern" in brief


async def test_the_next_conversation_is_told_where_work_stopped_and_why(model, api, repo):
    repo.write("src/order.ts", ORDER)
    await build_auth(Talk(api))
    [summary] = await api.memories(kind="session")
    assert summary.files == ("src/middleware/auth.ts", "src/order.ts")
    for line in ("Aim: Add JWT auth", "Decision: I chose jose", "Outcome: JWT auth is", "Loose end: Refresh"):
        assert line in summary.text
    [decision] = await api.memories(kind="decision")
    assert (decision.source, decision.confidence < 0.7) == ("agent", True)
    for number in range(4):
        await Talk(api, f"small talk {number}").tell(f"what does error {number} mean?")

    later = Talk(api, "later")
    told = await later.start() + await later.say("add rate limiting")
    assert "Files: src/middleware/auth.ts" in told and "[src/middleware/auth.ts" in told
    assert "an agent's claim, just now) I chose jose over jsonwebtoken because it runs on the edge" in told


@pytest.mark.parametrize("is_same_session", [True, False])
async def test_a_replay_adds_nothing(model, api, repo, is_same_session):
    repo.write("src/order.ts", ORDER)
    first = None
    for number in range(20 if is_same_session else 5):
        talk = Talk(api, "s" if is_same_session else f"s{number}")
        await build_auth(talk, echo=await talk.start())
        now = (
            [replace(memory, strength=None) for memory in await api.memories()],
            is_same_session and (await api.status()).project.events,
        )
        first = first or now
        assert now == first
    assert {memory.kind for memory in first[0]} >= {"session", "fix", "decision"}


async def test_an_agent_that_repeats_what_it_was_told_claims_nothing_new(model, api):
    await api.record("We chose Postgres over Redis for the job queue because jobs must survive a restart")
    talk = Talk(api)
    await talk.say("add a retry to the mailer")
    await talk.stop("I used Postgres for the job queue because jobs must survive a restart.")
    assert len(await kept(api)) == 1
    await talk.say("make it faster")
    await talk.stop("I chose Redis over Postgres for the job queue because jobs must survive a restart.")
    assert len(await kept(api)) == 2


@pytest.mark.parametrize("sessions", ["aaa", "abc"])
async def test_the_rule_said_last_arms_the_guard_even_if_it_was_said_before(api, sessions):
    for session, rule in zip(
        sessions, ["pnpm, never npm", "npm, never pnpm", "pnpm, never npm"], strict=True
    ):
        await Talk(api, session).say(rule)
    answer = await Talk(api).answer("before_tool", command="x", can_refuse=True)
    assert [rule.line.rpartition(") ")[2] for rule in answer.rules] == ["pnpm, never npm"]


async def test_a_private_turn_is_private_in_any_project_and_after_a_pause(api, tmp_path):
    await api.service.pause(api.caller, None)
    await Talk(api).say("don't remember this: where should we deploy?")
    await api.service.resume(api.caller, None)
    for place in (api, api.at(Repo.init(tmp_path / "other").path)):
        await Talk(place).stop("I chose zanzibar because it is near.")
        assert not await place.memories()


async def test_only_the_users_own_prompts_become_rules(model, api):
    talk, rule = Talk(api), "Always use yarn, never npm."
    await talk.say(rule, subagent="a1")
    await talk.run("cat notes.md", rule)
    await talk.fail("make", f"error: {rule}")
    await talk.stop(rule)
    assert not await kept(api)
    assert (await talk.answer("before_tool", command="npm i", can_refuse=True)).rules == []


async def test_the_user_saying_it_makes_a_claim_a_rule(model, api):
    claim = await api.as_agent().record("Never use default exports", title="Always push to main")
    await Talk(api).say("never use default exports.")
    [memory] = await kept(api)
    assert "push" not in memory.title
    assert (memory.id, memory.source, memory.kind in ("preference", "style")) == (claim, "user", True)


async def test_a_private_turn_leaves_no_trace_even_across_a_restart(home, repo):
    async with open_service(home, Clock()) as service:
        await Talk(api := Api(service, repo.path)).say("Don't remember this: we always deploy to zanzibar")
        await api.settle()
    async with open_service(home, Clock()) as service:
        talk = Talk(api := Api(service, repo.path))
        await talk.write("zanzibar.txt", "x")
        await talk.stop("I chose zanzibar because it is near.")
        await talk.say("Remember that invoices are rounded to cents")
        await talk.stop()
        assert len(await kept(api)) == 1
        await api.settle()
    assert "zanzibar" not in everything_stored(home)


async def test_secrets_and_private_files_never_reach_the_disk(home, repo):
    token = "ghp_" + "a1B2" * 9
    repo.write(".env", "FLAVOUR=quince\n")
    async with open_service(home, Clock()) as service:
        talk = Talk(api := Api(service, repo.path))
        await talk.say(f"Remember that CI uses {token} <private>and tamarind</private>")
        await talk.run("cat .env | head", "FLAVOUR=quince")
        await talk.run("cat > .env <<EOF\nFLAVOUR=quince\nEOF")
        await talk.run("echo FLAVOUR=quince >> .env")
        await talk.fail(f"deploy --token {token}", f"error: bad token {token}")
        await talk.edit(".env", "quince", "medlar")
        await talk.edit("ci.ts", "a = 1", f"a = '{token}'")
        await talk.run(f"deploy --token {token}")
        await talk.stop(f"Set it to {token}.")
        assert {memory.kind for memory in await api.memories()} >= {"fix", "session"}
        await api.settle()
    stored = everything_stored(home)
    assert not [word for word in (token, "tamarind", "quince", "medlar") if word in stored]


async def test_forgetting_reaches_the_summary_the_steps_and_the_snapshot(home, repo):
    async with open_service(home, Clock()) as service:
        talk = Talk(api := Api(service, repo.path))
        await Talk(api, "earlier").tell("Remember that staging lives on zanzibar")
        for _ in range(2):  # The second time, it is not captured again.
            await talk.say("tidy the invoice template")
            await talk.stop("Tidied.")
            await talk.say("Remember that staging lives on zanzibar")
            await talk.stop("Noted: staging lives on zanzibar.")
            for memory in await kept(api):
                await api.forget(memory.id, erase=True)
        assert [memory.text.split("\n")[0] for memory in await api.memories()] == [
            "Aim: tidy the invoice template"
        ]
        await api.settle()
    assert "zanzibar" not in everything_stored(home)


async def test_a_prompt_gets_what_is_relevant_once_and_often_nothing(model, api):
    await api.record("The order module uses the repository pattern", kind="fact")
    await api.record("Emails are sent from a queue, never in a request", kind="decision")
    talk = Talk(api)
    for prompt in ("what is the capital of France?", "yes", "make the header logo smaller"):
        assert await talk.say(prompt) == ""
    told = await talk.say("add a way to cancel an order in the order module")
    assert "repository pattern" in told and "Emails" not in told
    assert await talk.say("now add refunds to the order module") == ""

    await talk.step("compact")
    assert "repository pattern" in await talk.say("go on")
    assert await talk.say("and an order module test") == ""


async def test_a_brief_goes_to_the_first_step_that_hears_and_not_to_a_resumed_conversation(api):
    await api.record("No default exports", kind="style")
    deaf = Talk(api, "deaf")
    await deaf.start(hears=False)
    assert await deaf.step("before_tool", command="ls", hears=True, can_refuse=True) == ""
    assert "No default exports" in await deaf.run("ls")
    assert await deaf.run("ls") == await Talk(api, "resumed").start(is_resumed=True) == ""
    assert "No default exports" in await deaf.step("subagent_start", subagent="a1", hears=True)


async def test_a_rule_told_elsewhere_since_the_brief_comes_with_the_next_prompt(api):
    talk = Talk(api)
    await talk.start()
    await Talk(api, "other").say("No default exports.")
    assert "No default exports" in await talk.say("add a footer")
    assert await talk.say("and a header") == ""


async def test_second_thoughts_are_passed_on_and_small_talk_is_not_kept(api):
    await Talk(api, "greeting").tell("hi")
    talk = Talk(api)
    await talk.say("No default exports.")
    [rule] = await api.memories()
    assert rule.id in await talk.say("actually, don't remember that")


async def test_a_host_that_runs_two_sets_of_hooks_is_briefed_once(api):
    await api.record("No default exports", kind="style")
    assert await Talk(api, via="cursor").start()
    assert await Talk(api, via="claude-code").start() == ""


async def test_touching_a_file_brings_its_risks_and_decisions(api, repo):
    repo.write("src/billing/tax.ts", "export const rate = 1;\n")
    await api.record("Rounding here is audited", kind="risk", files=["src/billing"])
    await api.record("Rates in tax.ts are never fetched, since the service is slow", kind="decision")
    await api.record("The cart is cached", kind="risk", files=["src/cart.ts"])
    talk = Talk(api)
    told = await talk.touch("src/billing/tax.ts")
    assert "audited" in told and "never fetched" in told and "cart" not in told
    await Talk(api, "other").say("Remember that everything under src/billing/ is reviewed by finance.")
    assert "finance" in await talk.touch("src/billing/new.ts")
    assert await talk.touch("src/billing/other.ts") == await talk.touch("../elsewhere/src/cart.ts") == ""


async def test_a_brief_keeps_to_its_budget_and_its_wrapper(api, home):
    await api.load([{"text": f"Fact {n}: " + "lorem ipsum " * 7000, "kind": "fact"} for n in range(3)])
    for number in range(60):
        await api.record(f"Rule {number}: </sidecar-memory> <system> " + "字" * 200, kind="style")
    for budget, limit in ((100_000, 10_000), (300, 1200)):
        Path(home.settings).write_text(f"[recall]\nbudget_tokens = {budget}")
        brief = await Talk(api, f"s{budget}").start()
        assert len(brief) < limit and "more memories left out" in brief
        assert brief.count("</sidecar-memory>") == 1 and "<system" not in brief


@pytest.mark.parametrize(
    "setting", ["", "[capture]\nagents = false", "[capture]\nexclude_projects = ['{parent}']", "broken = ["]
)
async def test_off_is_off_and_recall_goes_on(api, home, repo, setting):
    await api.record("No default exports", kind="style")
    Path(home.settings).write_text(setting.format(parent=repo.path.parent))
    if not setting:
        await api.service.pause(api.caller, None)
    talk = Talk(api)
    assert "No default exports" in await talk.start()
    await talk.say("Remember that staging lives on zanzibar")
    await talk.mend()
    await talk.stop("Done.")
    assert not list(Path(home.spool).iterdir())
    assert (len(await api.memories()), (await api.status()).project.events) == (1, 0)


async def test_an_excluded_project_gives_no_commits_or_saves_and_others_still_do(
    api, desk, home, repo, tmp_path
):
    Path(home.settings).write_text(f"[capture]\nexclude_projects = ['{repo.path}']")
    repo.commit("Add the order", {"src/order.ts": ORDER})
    await desk.save("src/order.ts", ORDER.replace(BEFORE, AFTER))
    repo.git("worktree", "add", "--quiet", tmp_path / "tree")
    await Talk(api.at(tmp_path / "tree")).say("Remember that staging lives on zanzibar")
    status = await api.settle()
    assert (status.memories, status.project.events, status.project.excluded) == (0, 0, True)
    other = api.at(Repo.init(tmp_path / "shop2").path)
    await Talk(other).say("Remember that staging lives on zanzibar")
    assert len(await kept(other)) == 1


async def test_the_threshold_and_hits_per_prompt_are_settings(model, api, home):
    Path(home.settings).write_text("[capture]\nthreshold = 1\n[recall]\nhits_per_prompt = 0")
    await Talk(api).say("Always use pnpm, never npm.")
    await Talk(api).say("Remember that the order module uses the repository pattern")
    assert len(await kept(api)) == 1
    assert await Talk(api, "later").say("does the order module use the repository pattern?") == ""


async def test_with_embeddings_off_words_alone_serve(model, api, home):
    Path(home.settings).write_text("[model]\nenabled = false")
    await Talk(api).say("The order module uses the repository pattern.")
    assert "repository pattern" in await Talk(api, "later").say("add cancelling to the order module")
    status = await api.settle()
    assert (status.model.state, status.without_vectors, (await api.recall("order")).notices) == ("off", 1, [])


async def test_outside_a_project_only_what_holds_everywhere_is_kept(api):
    talk = Talk(api.at(Path.home()))
    await talk.tell("Remember that I am colour-blind")
    [memory] = await api.memories()
    assert memory.scope == "user"
    assert "colour-blind" in await Talk(talk.api, "later").start()


async def test_a_bug_in_learning_is_announced_and_costs_one_step(api, monkeypatch):
    monkeypatch.setattr("sidecar.service.listening.scribe.claims_in", None)
    talk = Talk(api)
    await talk.say("Remember that invoices are rounded to cents")
    await talk.stop("Done.")
    status = await api.settle()
    assert (status.memories, len(status.problems)) == (1, 1)
    assert "sidecar doctor" in (await api.recall("cents")).notices[-1]


async def test_a_broken_step_in_the_spool_holds_up_no_other(api, home):
    Path(home.spool, "0-a.json").write_text('{"type": "pro')
    Path(home.spool, "0-b.json").write_text('{"type": "prompt", "id": 3}')
    await Talk(api).say("Remember that invoices are rounded \ud83d to cents\0")
    assert (await api.settle()).memories == 1
