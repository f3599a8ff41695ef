"""Which edit a cleared error is put down to, and what is kept of it."""

import pytest

from sidecar.capture.signatures import signature_of
from sidecar.model.events import Diagnostic
from sidecar.service.editing.notices import Diagnosed, Opened, Saved
from tests.desk import changed_lines
from tests.orders import ABSENT, FIXED, HUNK, ORDER, prettier

pytestmark = pytest.mark.anyio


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


async def test_an_agent_may_break_and_mend_an_open_file_unseen(desk):
    await desk.open("order.ts", ORDER.replace("order.amount * rate", "rate"))
    desk.write("order.ts", ORDER)
    await desk.show("order.ts", ABSENT)
    desk.write("order.ts", FIXED)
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


async def test_a_link_that_leads_to_itself_spoils_nothing(desk, repo):
    (repo.path / "loop.ts").symlink_to("loop.ts")
    await desk.open("order.ts", ORDER)
    await desk.show("order.ts", ABSENT)
    await desk.save("order.ts", FIXED)
    desk.session.tell(Saved(repo.path / "loop.ts", "a"))
    await desk.show("order.ts")
    assert len(await desk.fixes()) == 1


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
