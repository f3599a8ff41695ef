"""What must not gather in a daemon that runs for months. `bench/soak` watches its memory."""

import gc
import shutil
import weakref
from datetime import timedelta
from pathlib import Path

import anyio
import pytest

from sidecar.capture import conversation, ignoring
from sidecar.capture.checkout import find_checkout
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.memory import Filter
from sidecar.model.steps import Step, StepType
from sidecar.model.times import utc_now
from sidecar.service.listening import inbox, summaries
from sidecar.service.listening.inbox import runs_of
from sidecar.store import contents, database
from tests.desk import sitting_at
from tests.helpers import PATIENCE_S, Repo
from tests.talk import AFTER, BEFORE, ORDER, Talk

REFRESH = "workspace/codeLens/refresh"


def test_a_conversation_without_end_remembers_only_its_latest_steps(monkeypatch):
    monkeypatch.setattr(conversation, "_MAX_SEEN", 10)
    endless, steps = conversation.Conversation("terminal", []), []
    for _ in range(25):
        run = Step(id="", type=StepType.AFTER_TOOL, time=utc_now(), agent="terminal", command="make")
        steps.append(endless.identified(run))
        endless.follow(steps[-1])
    assert list(map(endless.has_seen, steps)) == [False] * 15 + [True] * 10


def test_an_editor_that_does_not_answer_is_asked_to_refresh_once_and_again_when_it_does(sidecar, repo):
    def asked_after(*texts):
        for text in texts:
            editor.request("sidecar/record", {"text": text, "kind": "fix"})
        editor.request("sidecar/lookup")
        return [message["id"] for message in editor._unasked if message["method"] == REFRESH]

    with sidecar.editor(capabilities={"workspace": {"codeLens": {"refreshSupport": True}}}) as editor:
        editor.open(repo.write("order.ts", ORDER))
        assert len(asked_after("One")) == 1
        answers = [{"result": None}, {"result": True}, {"error": {"code": -32601, "message": "unknown"}}]
        for count, answer in enumerate(answers, start=1):
            asked = asked_after(f"Two {count}", f"Three {count}")
            assert len(asked) == count
            editor._send({"id": asked[-1], **answer})
            editor.request("sidecar/lookup")
            assert len(asked_after()) == count + 1


@pytest.mark.anyio
async def test_a_failure_in_a_folder_is_not_reported_once_the_folder_is_gone(api, tmp_path):
    other = Repo.init(tmp_path / "other")
    (other.path / ".git/config").write_text("[")
    async with sitting_at(api.at(other.path)) as desk:
        await desk.save("order.ts", ORDER)
    assert (await api.status()).problems
    shutil.rmtree(other.path)
    assert (await api.status()).problems == []


@pytest.mark.anyio
async def test_nothing_holds_on_to_an_editor_that_left_or_a_project_that_was_closed(api, repo):
    repo.commit("Start", {"src/order.ts": ORDER})
    await Talk(api).mend()
    await api.record("`total` rounds down")
    async with sitting_at(api) as desk:
        problem = ("'order.sum' is possibly 'undefined'.", "18048", "order.sum")
        await desk.fix("src/sum.ts", ORDER, problem, ORDER.replace(BEFORE, AFTER).replace("r.sum", "r?.sum"))
        await desk.show("src/sum.ts", (*problem[:2], "sum"))
    await api.recall("total")
    await api.context()
    await api.settle()
    projects = api.service._projects
    held = [desk.session, *(part for one in projects.now_open() for part in (one, one.bank, one.bank.store))]
    assert len(held) == 7
    watched = list(map(weakref.ref, held))
    del held, desk
    for _ in range(50):  # Background work may have them in hand just now.
        projects.close()
        await anyio.sleep(0.05)
        gc.collect()
        if not any(one() for one in watched):
            break
    assert [one() for one in watched if one()] == []


@pytest.mark.parametrize(
    ("spooled", "learned"),
    [
        ("ax by ax by", [[0, 2], [1, 3]]),
        ("ax by bz az", [[0], [1, 2], [3]]),
        ("ax by? ax? by", [[0], [1, 3], [2]]),
        ("ax by! ax by", [[0], [1, 3], [2]]),
        ("ax by ax! by", [[0], [1], [2], [3]]),
    ],
)
def test_a_backlog_is_learned_in_few_runs_but_in_order_where_that_matters(spooled, learned):
    """Each step is its folder and its conversation. `?` is a prompt, and `!` is private."""
    steps = {
        number: Step(
            id="",
            type=StepType.PROMPT if "?" in word else StepType.AFTER_TOOL,
            time=utc_now(),
            folder=word[0],
            session=word[1],
            is_private="!" in word,
        )
        for number, word in enumerate(spooled.split())
    }
    assert [names for _, names in runs_of(steps)] == learned


@pytest.mark.parametrize(
    "rules", [".gitignore", "src/.gitignore", ".git/info/exclude", "../user/.config/git/ignore", "mine"]
)
def test_git_is_asked_what_it_ignores_once_until_its_rules_change(repo, monkeypatch, rules):
    monkeypatch.setattr(ignoring, "_SETTLED_AFTER_NS", 0)
    monkeypatch.setattr(ignoring, "_TRUSTED_FOR_S", float("inf"))
    if rules == "mine":
        repo.git("config", "core.excludesFile", rules)
    checkout, files = find_checkout(repo.path), {"src/a.log", "src/a.py"}
    assert ignoring.ignored_among(checkout, files) == set()
    repo.write(rules, "*.log\n")
    assert ignoring.ignored_among(checkout, files) == {"src/a.log"}
    with monkeypatch.context() as patched:
        patched.setattr(ignoring, "git", None)
        assert ignoring.ignored_among(checkout, files) == {"src/a.log"}
    repo.git("add", "--force", repo.write("src/a.log", ""))
    assert ignoring.ignored_among(checkout, files) == set()


@pytest.mark.anyio
async def test_a_store_that_stays_open_empties_its_buffers_now_and_then(api, home, monkeypatch):
    monkeypatch.setattr(database, "_TRANSACTIONS_BUFFERED", 10)
    texts = [f"Order {number} was shipped" for number in range(12)]
    await api.record(texts[0], kind="fix")
    [store] = Path(home.path).glob("projects/*/memory.duckdb")
    empty_bytes = store.stat().st_size
    for text in texts[1:]:
        await api.record(text, kind="fix")
    with anyio.fail_after(PATIENCE_S):
        while store.stat().st_size == empty_bytes:  # They are in its log until then.
            await anyio.sleep(0.02)
    assert await api.titles() == sorted(texts)


@pytest.mark.anyio
async def test_steps_that_only_look_wait_for_company_but_not_for_long(api, repo, monkeypatch):
    async def tell(conversation, **step):
        request = decode({"conversation": conversation, "steps": [step]}, requests.Capture)
        await api.service.capture(api.caller, request)

    monkeypatch.setattr(inbox, "_LOOKS_GATHER_S", float("inf"))
    waiting = api.service._agents.inbox
    look = {"type": "tool", "files": [str(repo.write("order.ts", ORDER))]}
    await tell("one", **look)
    await tell("two", **look)
    await tell("one", type="prompt", text="Remember that totals are rounded down")
    await waiting.lessons_learned(PATIENCE_S)
    assert await api.found("rounded totals")
    assert waiting.pending == 1
    await api.settle()
    assert waiting.pending == 0

    await tell("three", **look)
    monkeypatch.setattr(inbox, "_LOOKS_GATHER_S", 0)
    with anyio.fail_after(PATIENCE_S):
        while waiting.pending:
            await anyio.sleep(0.02)


@pytest.mark.anyio
@pytest.mark.parametrize(("wait_s", "is_embedded"), [(float("inf"), False), (0, True)])
async def test_a_summary_is_not_embedded_at_each_of_many_quick_turns(
    model, api, monkeypatch, wait_s, is_embedded
):
    monkeypatch.setattr(summaries, "_NEXT_TURN_WITHIN_S", wait_s)
    monkeypatch.setattr(conversation, "_RAPID_WITHIN", timedelta(days=1))
    talk, embedded = Talk(api), []
    for topic in ("invoices", "refunds", "coupons"):
        await talk.say(f"Explain how {topic} are handled here")
        await talk.stop("By the billing service.")
        [hit] = (await api.recall(topic, kind="session")).hits
        bank = next(one.bank for one in api.service._projects.now_open() if one.bank.store.get([hit.id]))
        embedded.append(bank.store.catalog.head(hit.id).key in bank.meaning._table.keys().tolist())
    assert embedded == [True, True, is_embedded]
    await api.settle()
    assert bank.store.catalog.head(hit.id).key in bank.meaning._table.keys().tolist()


@pytest.mark.parametrize(("batches", "is_rapid"), [("aaa", False), ("abc", True)])
def test_turns_that_are_sent_together_are_not_taken_for_quick_ones(batches, is_rapid):
    now = utc_now()
    stops = [Step(id=f"0{n}", type=StepType.STOP, time=now, batch=(one, n)) for n, one in enumerate(batches)]
    assert conversation.Conversation("chat", stops).is_rapid == is_rapid


@pytest.mark.anyio
@pytest.mark.parametrize("few_keys", [0, 200])
async def test_what_covers_a_file_is_kept_level_with_the_store(api, monkeypatch, few_keys):
    def covering(file):
        [store] = [one.bank.store for one in api.service._projects.now_open() if one.id != "user"]
        return sorted(memory.text for memory in store.newest(Filter(covers=file), 10)[0])

    monkeypatch.setattr(contents, "_FEW_KEYS", few_keys)
    paths = ["src", "src/pay", "pay/tax.py", "tax.py", "src/tax.py", "rc/pay", "src/pay/tax.pyi"]
    await api.load([{"text": path, "files": [path]} for path in paths])
    assert covering("src/pay/tax.py") == ["pay/tax.py", "src", "src/pay", "tax.py"]
    moved = await api.record("Rates are per country", files=["lib"])
    assert covering("lib/rates.py") == ["Rates are per country"]
    await api.update(moved, files=["docs"])
    assert (covering("lib/rates.py"), covering("docs/rates.md")) == ([], ["Rates are per country"])
