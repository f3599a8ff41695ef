"""Fixes and commands learned from a shell."""

import pytest

from sidecar.capture.outputs import errors_in, has_failed, message_of
from sidecar.client.jobs import job_of
from sidecar.service.service import open_service
from tests.helpers import Api, Clock
from tests.talk import AFTER, BEFORE, ORDER, TEST_FAILS, Talk

pytestmark = pytest.mark.anyio


@pytest.fixture
def talk(api, repo):
    repo.commit("Add the order", {"src/order.ts": ORDER})
    return Talk(api)


async def test_a_failure_an_edit_and_a_pass_are_a_fix_that_comes_back(api, repo, talk):
    await talk.fail(f"cd {repo.path} && pnpm test 2>&1 | tail -20")
    await talk.edit("src/order.ts", "order.sum", "order.wrong")
    await talk.fail("pnpm test")
    await talk.edit("src/order.ts", "order.wrong", "order.sum")
    await talk.edit("src/order.ts", BEFORE, AFTER)
    await talk.run("pnpm  test")
    [fix] = await api.memories(kind="fix")
    assert (
        fix.title
        == "Fixed `pnpm test`: TypeError: Cannot read properties of undefined (reading 'discountRate')"
    )
    assert (fix.source, fix.files) == ("shell", ("src/order.ts",))
    assert f"+  return order.sum * {AFTER};" in fix.text and "wrong" not in fix.text

    later = Talk(api, "later")
    assert await later.fail("pnpm test", "Error: connect ECONNREFUSED 127.0.0.1:5432") == ""
    assert await later.fail("pnpm test", TEST_FAILS.replace("discountRate", "map")) == ""
    assert AFTER in await later.fail("npx vitest run", TEST_FAILS.replace(":2:23", ":40:3"))
    assert await later.fail("pnpm test") == ""

    sha = repo.commit("Allow an order with no customer")
    await api.settle()
    assert (await api.get(fix.id)).commits == (sha,)
    repo.write("src/order.ts", "export const other = 1;\n")
    assert (await api.get(fix.id)).state == "stale"


PYTEST = "E       assert {0} == 3\n\n{1}.py:2: AssertionError\nFAILED {1}.py::test_it - assert {0} == 3"
NODE = "✖ {1} (1.{0}ms)\n  AssertionError [ERR_ASSERTION]: Expected equal values:\n\n  {0} !== 3"


@pytest.mark.parametrize("output", [PYTEST, NODE])
async def test_a_failed_assertion_brings_only_the_fix_for_the_same_test(api, talk, output):
    await talk.fail("make test", output.format(4, "price"))
    await talk.edit("src/order.ts", BEFORE, AFTER)
    await talk.run("make test")
    [fix] = await api.memories(kind="fix")
    assert "4 == 3" in fix.title or "4 !== 3" in fix.text
    for other in (PYTEST, NODE):
        assert await Talk(api, "later").fail("make test", other.format(4, "login")) == ""
    assert fix.id in await Talk(api, "later").fail("make test", output.format(5, "price"))


async def test_what_is_no_fix(api, repo, talk):
    await talk.fail("flaky")
    await talk.run("flaky")

    await talk.fail("undone")
    await talk.edit("src/order.ts", BEFORE, AFTER)
    await talk.edit("src/order.ts", AFTER, BEFORE)
    await talk.run("undone")

    await talk.fail("grep -r missing src")
    await talk.fail("pnpm test")
    await talk.edit("src/order.ts", BEFORE, AFTER)
    await talk.run("grep -r missing src")
    await talk.run("pnpm lint")
    await talk.step("after_tool", command="pnpm test", failed=False, folder=str(repo.path / "src"))
    await talk.run("pnpm test | tail", TEST_FAILS)
    await talk.step("after_tool", command="pnpm test")
    await talk.stop()
    assert not await api.memories(kind="fix")
    assert "Still failing: `pnpm test`" in (await api.memories(kind="session"))[0].text


async def test_an_install_or_an_edit_by_the_shell_is_a_fix(api, repo, talk):
    await talk.fail("pnpm build", "Error: Cannot find module 'zod'")
    await talk.run("pnpm add zod")
    await talk.run("pnpm build")
    await talk.fail("pnpm test")
    repo.write("src/order.ts", ORDER.replace(BEFORE, AFTER))
    await talk.run("sed -i s/a/b/ src/order.ts")
    repo.write("coverage.xml", "written by the tests")
    await talk.run("pnpm test")
    edit, install = await api.memories(kind="fix")
    assert "It passed after running `pnpm add zod`." in install.text
    assert edit.files == ("src/order.ts",) and AFTER in edit.text


async def test_a_private_turns_edit_is_in_no_ones_fix(api, repo, talk):
    await talk.fail("pnpm test")
    other = Talk(api, "other")
    await other.say("don't remember this: try my idea")
    await other.edit("src/order.ts", BEFORE, AFTER)
    await talk.run("touch x")
    await talk.run("pnpm test")
    assert not await api.memories(kind="fix")


async def test_a_fix_outlasts_a_restart_halfway(home, repo):
    repo.write("src/order.ts", ORDER)
    async with open_service(home, Clock()) as service:
        await Talk(api := Api(service, repo.path)).fail("pnpm test")
        await api.settle()
    async with open_service(home, Clock()) as service:
        talk = Talk(api := Api(service, repo.path))
        await talk.edit("src/order.ts", BEFORE, AFTER)
        await talk.run("pnpm test")
        [fix] = await api.memories(kind="fix")
    assert "discountRate')" in fix.text and f"+{AFTER}" in fix.text


async def test_a_fix_in_someones_own_words_comes_back_too(model, api, talk):
    await api.record("ECONNREFUSED on port 5432 means Postgres is down: run docker compose up db", kind="fix")
    assert "docker compose up db" in await talk.fail(
        "pnpm test", "Error: connect ECONNREFUSED 127.0.0.1:5432"
    )


async def test_commands_that_keep_working_are_kept(api, talk):
    await api.record("pnpm, never npm", kind="preference")
    for number in range(4):
        assert len(await api.memories(kind="command")) == (number == 3)
        again = Talk(api, f"s{number}")
        for command in (
            "pnpm test --run",
            "ls -la",
            "git status",
            "docker ps",
            "npm install",
            "python -c 'print(1)'",
        ):
            await again.run(command)
        for failed in (True, True, False):
            await again.run("make flaky", failed=failed)
    assert await api.titles(kind="command") == ["`pnpm test --run` works in this project."]


@pytest.mark.parametrize(
    ("line", "job"),
    [
        ("cd /shop && pytest -q 2>&1 | tail -5", "pytest -q"),
        ("cd '/shop/api' && CI=1 go test ./... || true", "cd api && CI=1 go test ./..."),
        ("make; echo done", "make"),
        ("cd api; cd ../web && make", "cd web && make"),
        ("python - <<EOF\nprint(1)\nEOF", ""),
        ("pytest -k 'a | cat'", "pytest -k 'a | cat'"),
        ("./test", "./test"),
        ("cat x | grep y && git diff", ""),
        ("cargo --version", ""),
        ("", ""),
    ],
)
def test_the_job_of_a_line(line, job):
    assert job_of(line, "/shop", "/shop") == job


def test_a_job_is_the_same_whether_the_shell_was_in_its_folder_or_went_there():
    lines = [("cd api && make", "/shop"), ("cd api && make", "/shop/api"), ("make", "/shop/api")]
    assert {job_of(line, folder, "/shop") for line, folder in lines} == {"cd api && make"}


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\n    raise KeyError(k)\nKeyError: 3',
            "KeyError: 3",
        ),
        (
            "def test_a():\n>  assert f() == 2\nE   assert 1 == 2\nFAILED t.py::test_a\n1 failed",
            "assert 1 == 2",
        ),
        (
            "a.ts(3,5): error TS2304: Cannot find name 'x'.\nFound 1 error.",
            "error TS2304: Cannot find name 'x'.",
        ),
        (
            "\x1b[31merror[E0382]\x1b[0m: use of moved value\nerror: could not compile",
            "error[E0382]: use of moved value",
        ),
        ("# shop\n./main.go:7:2: undefined: fmt\nFAIL shop [build failed]", "undefined: fmt"),
        (
            "a.c:3:1: warning: unused\na.c:9:5: error: expected ';'\nmake: *** [a] Error 1",
            "error: expected ';'",
        ),
        ("sh: 1: vitest: not found\n ELIFECYCLE  Test failed.", "sh: 1: vitest: not found"),
        ("checking\nthe total is off by one", "checking"),
    ],
)
def test_the_line_that_says_why(output, message):
    assert message_of(errors_in(output)[0]) == message


def test_output_decides_only_where_the_exit_code_cannot():
    assert has_failed("pytest | tail", "1 failed, 3 passed", False) is True
    assert has_failed("pytest | tail", "0 failed, 3 passed", False) is False
    assert has_failed("pytest", "error: logged by a test", False) is False
    assert has_failed("pytest", "3 passed", None) is False
    assert has_failed("pytest", "collecting", None) is None
    assert has_failed("pytest | head -3", "test session starts", False) is None
    assert has_failed("pytest | grep passed || true", "", False) is None
    assert has_failed("tsc | grep error", "", True) is False
    assert has_failed("pnpm build | tail -3", "built in 3s", False) is False
