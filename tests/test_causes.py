"""Which edit a cleared error is put down to, and what is kept of it."""

import anyio
import pytest

from sidecar.capture.signatures import signature_of
from sidecar.model.events import Diagnostic
from sidecar.service.notices import Diagnosed, Opened, Saved
from tests.desk import changed_lines, sitting_at
from tests.helpers import PATIENCE_S

pytestmark = pytest.mark.anyio

ORDER = """import { find } from './store';

export function total(id: string) {
  const order = find(id);
  const rate = 2;
  return order.amount * rate;
}

export function label(order: Order) {
  return 'Order ' + order.id;
}
"""
ABSENT = ("'order' is possibly 'undefined'.", "18048", "order.amount")
FIXED = ORDER.replace("order.amount", "order?.amount")
HUNK = ["-return order.amount * rate;", "+return order?.amount * rate;"]


def prettier(text):
    return (
        text.replace("'", '"')
        .replace(";", "")
        .replace("  ", "\t")
        .replace("(order: Order)", "(\n\torder: Order,\n)")
    )


@pytest.mark.parametrize(
    ("after", "kept"),
    [
        (FIXED, HUNK),
        (FIXED.replace("\n", "\r\n"), HUNK),
        (FIXED.replace("'Order ' + order.id", "`#${order.id}`"), HUNK),
        (prettier(FIXED), [HUNK[0], HUNK[1].rstrip(";")]),
        (
            ORDER.replace("  const rate", "  if (!order) return 0;\n  const rate").replace(
                "order.id", "order.key"
            ),
            ["+if (!order) return 0;"],
        ),
        (
            prettier(ORDER.replace("find(id)", "find(id)!")),
            ["-const order = find(id);", "+const order = find(id)!"],
        ),
        (ORDER.replace("find(id)", "find(id)!"), ["-const order = find(id);", "+const order = find(id)!;"]),
        (
            "import { must } from './must';\n" + ORDER.replace("order.amount", "must(order).amount"),
            ["+import { must } from './must';", HUNK[0], "+return must(order).amount * rate;"],
        ),
    ],
)
async def test_only_the_part_that_cleared_it_is_kept(desk, after, kept):
    await desk.fix("src/order.ts", ORDER, ABSENT, after)
    [fix] = await desk.fixes()
    assert changed_lines(fix) == kept
    assert "Cleared by this edit to src/order.ts, in `total`:" in fix.text


@pytest.mark.parametrize(
    ("before", "error", "after"),
    [
        (
            ORDER.replace("* rate", "* raet"),
            ("Cannot find name 'raet'. Did you mean 'rate'?", "2552", "raet"),
            ORDER,
        ),
        (
            ORDER.replace("amount", "amont"),
            ("Property 'amont' does not exist on type 'Order'.", "2339", "amont"),
            ORDER,
        ),
        (ORDER.replace("find(id)", "find(id"), ("')' expected.", "1005", "find(id"), ORDER),
        (ORDER, ABSENT, ORDER.replace("  return order.amount", "  // return order.amount")),
        (ORDER, ABSENT, ORDER[ORDER.index("export function label") :]),
        (ORDER, ABSENT, ""),
        (ORDER, ABSENT, ORDER.replace("order.id", "order.key")),
        (ORDER, ABSENT, ORDER + "// A remark on the order.\n"),
    ],
    ids=[
        "typo",
        "typo in a member",
        "syntax",
        "commented out",
        "thrown out",
        "emptied",
        "unrelated",
        "remark",
    ],
)
async def test_noise_is_not_kept(desk, before, error, after):
    await desk.fix("order.ts", before, error, after)
    assert await desk.fixes() == []


async def test_writing_new_code_is_no_fix(desk):
    await desk.open("order.ts", ORDER)
    calling = ORDER.replace("const rate = 2", "const rate = taxRate(id)")
    await desk.save("order.ts", calling)
    await desk.show("order.ts", ("Cannot find name 'taxRate'.", "2304", "taxRate"))
    await desk.save("order.ts", calling + "\nfunction taxRate(id: string) {\n  return 2;\n}\n")
    await desk.show("order.ts")
    assert await desk.fixes() == []


@pytest.mark.parametrize(
    "comment",
    [
        "  // @ts-expect-error\n  return order.amount * rate;",
        "  return order.amount * rate; // eslint-disable-line",
    ],
)
async def test_a_suppression_is_labelled(desk, comment):
    await desk.fix("order.ts", ORDER, ABSENT, ORDER.replace("  return order.amount * rate;", comment))
    [fix] = await desk.fixes()
    assert fix.title.startswith("Suppressed in order.ts")
    assert (fix.is_suppression, fix.confidence) == (True, 0.4)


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


async def test_two_unrelated_fixes_in_one_save_are_two(desk):
    await desk.open("order.ts", ORDER)
    await desk.show("order.ts", ABSENT, ("Property 'id' does not exist on type 'Order'.", "2339", "order.id"))
    await desk.save("order.ts", FIXED.replace("order.id", "order.number"))
    await desk.show("order.ts")
    assert sorted(len(changed_lines(fix)) for fix in await desk.fixes()) == [2, 2]


TYPES = "export interface Order {\n  id: string;\n}\n"
WIDER = TYPES.replace("}", "  amount: number;\n}")
MISSING = ("Property 'amount' does not exist on type 'Order'.", "2339", "order.amount")


@pytest.mark.parametrize("how", ["saved first", "cleared first", "written by an agent", "written while open"])
async def test_one_edit_that_clears_forty_errors_elsewhere_is_one_fix(desk, repo, how):
    names = [f"use{n}.ts" for n in range(40)]
    for name in names:
        desk.write(name, f"import {{ Order }} from './types';\n{ORDER}")
    repo.commit("Start", {"types.ts": TYPES})
    if how != "written by an agent":
        await desk.open("types.ts")
    for name in names:
        await desk.show(name, MISSING)
    match how:
        case "saved first":
            await desk.save("types.ts", WIDER)
        case "cleared first":
            await desk.type("types.ts", WIDER)
        case _:
            desk.write("types.ts", WIDER)
    for name in names[:3]:
        await desk.show(name)
    for name in names[3:]:
        desk.session.tell(Diagnosed(repo.path / name, []))
    if how == "cleared first":
        await desk.session.flush()
        assert await desk.fixes() == []
        await desk.save("types.ts", WIDER)
    await desk.session.flush()
    [fix] = await desk.fixes()
    assert (fix.files[0], changed_lines(fix)) == ("types.ts", ["+amount: number;"])
    assert "Error in use0.ts: Property 'amount'" in fix.text
    assert "and 35 more errors" in fix.text


async def test_a_restart_after_saving_an_unrelated_file_is_no_fix(desk):
    await desk.open("order.ts", ORDER)
    await desk.show("order.ts", ABSENT)
    await desk.open("report.ts", "export const title = 'a';\n")
    await desk.save("report.ts", "export const title = 'a';\nexport const order = 1;\n")
    await desk.show("order.ts")
    assert await desk.fixes() == []


@pytest.mark.parametrize("command", ["switch mended", "merge mended", "reset --hard mended", "stash"])
@pytest.mark.parametrize("told", ["not", "reload", "save"])
async def test_what_git_does_to_a_file_is_no_fix(desk, repo, command, told):
    repo.commit("Start", {"order.ts": ORDER})
    repo.git("switch", "-c", "mended")
    repo.commit("Mend", {"order.ts": FIXED})
    if command != "stash":
        repo.git("switch", "main")
    await desk.open("order.ts", ORDER)
    await desk.show("order.ts", ABSENT)
    repo.git(*command.split())
    if told != "not":
        await (desk.reload("order.ts") if told == "reload" else desk.save("order.ts", FIXED))
    await desk.show("order.ts")
    assert await desk.fixes() == []


async def test_a_write_made_before_the_daemon_heard_of_the_file_counts(desk, repo):
    desk.write("order.ts", FIXED)
    await desk.tell(Opened(repo.path / "order.ts", ORDER))
    await desk.show("order.ts", (*ABSENT[:2], "amount"))
    await desk.show("order.ts")
    assert [changed_lines(fix) for fix in await desk.fixes()] == [HUNK]


async def test_a_daemon_that_lags_behind_the_disk_misses_nothing(desk):
    names = ["a.ts", "b.ts", "c.ts"]
    for name in names:
        await desk.open(name, ORDER)
    for name in names:
        desk.write(name, FIXED)
    for name in names:
        await desk.show(name, (*ABSENT[:2], "amount"))
        await desk.save(name, FIXED)
        await desk.show(name)
    assert [fix.files for fix in await desk.fixes()] == [tuple(names)]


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


GUARDED = ORDER.replace("  const rate", "  if (!order) return 0;\n  const rate")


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


async def test_an_earlier_commit_of_the_same_line_confirms_nothing(desk, repo):
    elsewhere = "function other(order?: Order) {\n  if (!order) return 0;\n}\n"
    repo.commit("Start", {"order.ts": ORDER + elsewhere})
    await desk.fix("order.ts", ORDER + elsewhere, ABSENT, GUARDED + elsewhere)
    assert [fix.commits for fix in await desk.fixes()] == [()]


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


async def test_a_link_that_leads_to_itself_spoils_nothing(desk, repo):
    (repo.path / "loop.ts").symlink_to("loop.ts")
    await desk.open("order.ts", ORDER)
    await desk.show("order.ts", ABSENT)
    await desk.save("order.ts", FIXED)
    desk.session.tell(Saved(repo.path / "loop.ts", "a"))
    await desk.show("order.ts")
    assert len(await desk.fixes()) == 1


async def test_an_edit_made_while_paused_is_not_kept_afterwards(desk, api):
    await desk.open("order.ts", ORDER)
    await desk.show("order.ts", ABSENT)
    await api.service.pause(api.caller, None)
    await desk.save("order.ts", FIXED)
    await api.service.resume(api.caller, None)
    await desk.show("order.ts")
    assert await desk.fixes() == []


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


@pytest.mark.parametrize(
    ("one", "other", "are_same"),
    [
        ("'order' is possibly 'undefined'.", "'a.b' is possibly 'undefined'.", True),
        ("Cannot find name 'a'.", "Cannot find name 'b'. Did you mean 'c'?", True),
        ("Undefined name `json`", "Undefined name `os`", True),
        ("undefined: fmt", "undefined: os", True),
        ("Expected 2 arguments, but got 1.", "Expected 3 arguments, but got 2.", True),
        ('Arguments missing for parameters "a", "b"', 'Arguments missing for parameters "c", "d", "e"', True),
        (
            "Type 'A | undefined' is not assignable to type 'A'.",
            "Type 'Promise<A>' is not assignable to type 'A'.",
            False,
        ),
        ("'a' is possibly 'undefined'.", "'a' is declared but never used.", False),
        ("Type 'A' is not assignable to type 'B'.", "Type 'C' is not assignable to type 'D'.", True),
        (
            "Type 'string' is not assignable to type 'number'.",
            "Type 'string' is not assignable to type 'A[]'.",
            False,
        ),
        ("Expected 2 arguments, but got 1.", "Expected 1 arguments, but got 2.", False),
        ("Cannot find module 'zod'.", "Cannot find module './cart'.", False),
    ],
)
def test_a_signature_leaves_out_the_particular_names(one, other, are_same):
    assert (signature_of(Diagnostic(message=one)) == signature_of(Diagnostic(message=other))) is are_same
