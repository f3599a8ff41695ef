"""What becomes of a fix once it is seen: repeats, later attempts, commits, a pause, and the brief."""

import anyio
import pytest

from sidecar.capture.checkout import find_checkout
from sidecar.curate.confirmation import changed_between
from sidecar.service.surveying import confirmations
from tests.desk import changed_lines, sitting_at
from tests.helpers import PATIENCE_S
from tests.orders import ABSENT, FIXED, GUARDED, HUNK, ORDER, prettier

pytestmark = pytest.mark.anyio


async def test_a_repeat_strengthens_the_fix_and_an_undone_repeat_does_not(desk):
    await desk.fix("order.ts", ORDER, ABSENT, FIXED)
    [first] = await desk.fixes()
    broken = "export const name = (user?: User) => user.name;\n"
    await desk.fix(
        "user.ts",
        broken,
        ("'user' is possibly 'undefined'.", "18048", "user"),
        broken.replace("user.", "user?."),
    )
    [fix] = await desk.fixes()
    assert (fix.id, fix.repeats, fix.files) == (first.id, 1, ("order.ts", "user.ts"))
    assert fix.confidence > first.confidence
    await desk.save("user.ts", broken)
    [fix] = await desk.fixes()
    assert (fix.repeats, fix.files, fix.confidence) == (0, first.files, first.confidence)


async def test_another_way_to_fix_it_is_another_fix(desk):
    await desk.fix("a.ts", ORDER, ABSENT, FIXED)
    await desk.fix(
        "b.ts", ORDER, ABSENT, ORDER.replace("  const rate", "  if (!order) return 0;\n  const rate")
    )
    assert len(await desk.fixes()) == 2


async def test_an_agent_may_commit_before_the_error_clears(desk, repo):
    repo.commit("Start", {"order.ts": ORDER})
    await desk.open("order.ts")
    await desk.show("order.ts", ABSENT)
    sha = repo.commit("Mend", {"order.ts": FIXED})
    await desk.show("order.ts")
    assert [fix.commits for fix in await desk.fixes()] == [(sha,)]


async def test_a_fix_gets_the_commit_that_holds_it_through_an_amend_and_a_revert(desk, repo):
    repo.commit("Start", {"order.ts": ORDER})
    await desk.fix("order.ts", ORDER, ABSENT, FIXED)
    repo.git("commit", "--allow-empty", "-m", "Something else")
    assert [fix.commits for fix in await desk.fixes()] == [()]
    sha = repo.commit("Mend", {"order.ts": prettier(FIXED)})
    assert [(fix.commits, fix.confidence) for fix in await desk.fixes()] == [((sha,), 0.9)]
    repo.git("commit", "--amend", "-m", "Allow for a missing order")
    assert [fix.commits for fix in await desk.fixes()] == [(repo.git("rev-parse", "HEAD"),)]
    repo.git("revert", "--no-edit", "HEAD")
    await desk.reload("order.ts")
    [fix] = await desk.fixes()
    assert fix.state == "stale"
    assert fix.note.startswith(f"reverted by commit {repo.git('rev-parse', 'HEAD')[:8]}")


async def test_leaving_the_branch_that_has_a_fix_is_no_undo(desk, repo):
    repo.commit("Start", {"order.ts": ORDER})
    repo.git("switch", "-c", "mend")
    await desk.fix("order.ts", ORDER, ABSENT, FIXED)
    repo.commit("Mend")
    repo.git("switch", "main")
    await desk.reload("order.ts")
    assert [(fix.state, fix.note) for fix in await desk.fixes()] == [
        ("active", "from branch mend, unmerged here")
    ]


async def test_a_fix_that_two_connections_see_is_made_once(desk, api):
    async with sitting_at(api) as tap:
        for one in (desk, tap):
            await one.open("order.ts", ORDER)
            await one.show("order.ts", ABSENT)
        for one in (desk, tap):
            await one.save("order.ts", FIXED)
            await one.show("order.ts")
    assert [fix.repeats for fix in await desk.fixes()] == [0]
    await desk.save("order.ts", ORDER)
    assert await desk.fixes() == []


async def test_the_same_line_written_again_is_a_recurrence_and_no_undo(desk):
    await desk.fix("order.ts", ORDER, ABSENT, GUARDED)
    await desk.save(
        "order.ts", f"function tax(order?: Order) {{\n  return order.amount * rate;\n}}\n{GUARDED}"
    )
    await desk.show("order.ts", ABSENT)
    assert len(await desk.fixes()) == 1


@pytest.mark.parametrize("attempt", ["order!.amount * rate;", "order.amount * rate; // @ts-ignore"])
async def test_the_last_attempt_before_the_commit_is_the_fix(desk, repo, attempt):
    repo.commit("Start", {"order.ts": ORDER})
    await desk.fix("order.ts", ORDER, ABSENT, ORDER.replace("order.amount * rate;", attempt))
    await desk.save("order.ts", ORDER.replace("order.amount * rate;", "(order?."))
    await desk.save("order.ts", FIXED)
    sha = repo.commit("Mend")
    await desk.save("order.ts", FIXED.replace("order?.amount", "order?.cents"))
    assert [(changed_lines(fix), fix.commits, fix.is_suppression) for fix in await desk.fixes()] == [
        (HUNK, (sha,), False)
    ]


@pytest.mark.parametrize(
    ("later", "state"),
    [
        ("export const VERSION = 1;\n", "stale"),
        (FIXED.replace("order?.amount * rate", "coupon(order)"), "active"),
        (FIXED.replace("order?", "cart?").replace("const order", "const cart"), "active"),
    ],
    ids=["removed", "rewritten", "renamed"],
)
async def test_other_work_on_its_lines_is_no_attempt_at_the_fix(desk, later, state):
    await desk.fix("order.ts", ORDER, ABSENT, FIXED)
    await desk.save("order.ts", later)
    assert [(changed_lines(fix), fix.state) for fix in await desk.fixes()] == [(HUNK, state)]


async def test_another_branchs_way_is_no_attempt_at_the_fix(desk, repo):
    repo.git("branch", "theirs", repo.commit("Theirs", {"order.ts": ORDER.replace("order.a", "order!.a")}))
    repo.commit("Ours", {"order.ts": ORDER})
    await desk.fix("order.ts", ORDER, ABSENT, FIXED)
    repo.git("switch", "--force", "theirs")
    await desk.reload("order.ts")
    assert [changed_lines(fix) for fix in await desk.fixes()] == [HUNK]


@pytest.mark.parametrize("order", ["ab", "ba"])
async def test_a_fix_goes_once_it_is_undone_everywhere(desk, order):
    for name in "ab":
        await desk.fix(f"{name}.ts", ORDER, ABSENT, FIXED)
    await desk.save(f"{order[0]}.ts", ORDER)
    assert [fix.repeats for fix in await desk.fixes()] == [0]
    await desk.close(f"{order[1]}.ts")
    await desk.open(f"{order[1]}.ts", ORDER)
    assert await desk.fixes() == []


async def test_an_earlier_commit_of_the_same_line_confirms_nothing(desk, repo):
    elsewhere = "function other(order?: Order) {\n  if (!order) return 0;\n}\n"
    repo.commit("Start", {"order.ts": ORDER + elsewhere})
    await desk.fix("order.ts", ORDER + elsewhere, ABSENT, GUARDED + elsewhere)
    assert [fix.commits for fix in await desk.fixes()] == [()]


async def test_a_fix_is_sought_again_only_after_a_commit_to_its_file(desk, repo, monkeypatch):
    def commit_only(file):
        repo.git("add", repo.path / file)
        repo.git("commit", "--quiet", "-m", f"Change {file}")
        return repo.git("rev-parse", "HEAD")

    repo.commit("Start", {"order.ts": ORDER})
    await desk.fix("order.ts", ORDER, ABSENT, FIXED)
    for number in range(3):
        with monkeypatch.context() as patched:
            if number == 2:
                patched.setattr(confirmations, "confirming_commit", None)
            commit_only(repo.write(f"other{number}.ts", ""))
            assert (await desk.api.settle()).problems == []
    sha = commit_only("order.ts")
    await desk.api.settle()
    assert [fix.commits for fix in await desk.fixes()] == [(sha,)]


def test_a_path_that_git_refuses_hides_no_commit_to_another(repo):
    old, new = repo.commit("Start"), repo.commit("Mend", {"order.ts": FIXED})
    assert "order.ts" in changed_between(find_checkout(repo.path), [old], [new], ["../other.ts", "order.ts"])


async def test_a_repeat_on_a_branch_leaves_the_fix_where_it_was_made(desk, repo):
    repo.commit("Start", {"a.ts": ORDER, "b.ts": ORDER})
    await desk.fix("a.ts", ORDER, ABSENT, FIXED)
    repo.commit("Mend")
    repo.git("switch", "-c", "feature")
    repo.commit("Begin")
    await desk.fix("b.ts", ORDER, ABSENT, FIXED)
    repo.commit("Mend again")
    repo.git("switch", "main")
    assert [(fix.repeats, fix.state, fix.note) for fix in await desk.fixes()] == [(1, "active", None)]


async def test_a_reverted_fix_says_so_in_its_hint_until_a_repeat_renews_it(desk, api, repo):
    repo.commit("Start", {"a.ts": ORDER, "b.ts": ORDER})
    await desk.fix("a.ts", ORDER, ABSENT, FIXED)
    repo.commit("Mend")
    await api.settle()
    await desk.open("b.ts")
    await desk.show("b.ts", ABSENT)
    repo.git("revert", "--no-edit", "HEAD")
    with anyio.fail_after(PATIENCE_S):
        while "stale: reverted by" not in repr(api.service.editors.hints.hints(repo.path / "b.ts")):
            await anyio.sleep(0.02)
    await desk.fix("b.ts", ORDER, ABSENT, FIXED)
    sha = repo.commit("Mend the other")
    assert [(fix.state, fix.repeats, fix.files, fix.commits) for fix in await desk.fixes()] == [
        ("active", 1, ("b.ts",), (sha,))
    ]


async def test_an_archived_fix_does_not_swallow_later_ones(desk, api):
    await desk.fix("a.ts", ORDER, ABSENT, FIXED)
    await api.forget((await desk.fixes())[0].id)
    await desk.fix("b.ts", ORDER, ABSENT, FIXED)
    assert [fix.files for fix in await desk.fixes()] == [("b.ts",)]


async def test_no_secret_gets_into_a_fix_by_its_signature_or_its_symbol(desk):
    text = "# <private>\ndef merger_price():\n    # </private>\n    return connect(None)\n"
    error = ("Bad setting db_password=Tr0ub4dor-xyz here", "1", "connect")
    await desk.fix("a.py", text, error, text.replace("None", "settings"))
    [fix] = await desk.fixes()
    assert ("Tr0ub4dor" in repr(fix), "merger" in repr(fix)) == (False, False)


async def test_an_edit_made_while_paused_is_not_kept_afterwards(desk, api):
    await desk.open("order.ts", ORDER)
    await desk.show("order.ts", ABSENT)
    await api.service.pause(api.caller, None)
    await desk.save("order.ts", FIXED)
    await api.service.resume(api.caller, None)
    await desk.show("order.ts")
    assert await desk.fixes() == []


async def test_capture_that_fails_is_reported_until_it_works_again(desk, api, repo):
    repo.commit("Start", {"order.ts": ORDER})
    index = (repo.path / ".git/index").read_bytes()
    (repo.path / ".git/index").write_bytes(b"damaged" * 20)
    await desk.save("order.ts", FIXED)
    assert ["git check-ignore failed" in problem for problem in (await api.status()).problems] == [True]
    (repo.path / ".git/index").write_bytes(index)
    await desk.save("order.ts", ORDER)
    assert (await api.status()).problems == []


async def test_nothing_is_stored_while_paused(desk, api, repo):
    repo.commit("Start")
    await api.service.pause(api.caller, None)
    await desk.fix("order.ts", ORDER, ABSENT, FIXED)
    status = await api.status()
    assert (status.paused, status.project.events, status.memories) == (True, 0, 0)
    assert "order.ts" not in (await api.context()).text
    await api.service.resume(api.caller, None)
    await desk.fix("other.ts", ORDER, ABSENT, FIXED)
    assert [fix.files for fix in await desk.fixes()] == [("other.ts",)]


async def test_the_work_in_hand_lifts_recall_and_fills_the_brief(desk, api):
    await desk.fix("old.ts", ORDER, ABSENT, FIXED)
    api.service.now.advance(3 * 3600)
    cart = await api.record("Totals are rounded per line", files=["cart.ts"])
    invoice = await api.record("Totals are rounded per page", files=["invoice.ts"])
    assert await api.found("totals rounded", limit=1) == [invoice]
    assert "In the editor" not in (await api.context()).text

    await desk.save("cart.ts", ORDER)
    await desk.show("cart.ts", ABSENT)
    await desk.save(".env", "A=1")
    assert await api.found("totals rounded", limit=1) == [cart]
    section = (await api.context()).text.split("## ")[1]
    assert section.startswith(
        "In the editor now\nJust saved: cart.ts\nError in cart.ts:6: 'order' is possibly"
    )
    assert ("Fixed in old.ts" in section, cart in section, invoice in section) == (True, True, False)
    await desk.close("cart.ts")
    assert "Error in cart.ts" not in (await api.context()).text
