"""Telling which agent on a board a call or a hook comes from."""

import pytest

from sidecar.model.errors import Conflict, InvalidInput
from sidecar.model.memory import Source
from tests.worker import Worker, client

pytestmark = pytest.mark.anyio


async def test_sessions_that_share_a_connection_are_told_apart_by_their_hooks_or_by_name(api):
    await Worker(api).name()
    shared = Worker(api, source=Source.AGENT, agent="codex", connection="editor")
    one, two = Worker(api, "one"), Worker(api, "two")
    for worker, file in ((one, "a.py"), (two, "b.py")):
        await worker.step("before_tool", call={"action": "lease", "files": [file]})
    await shared.do("lease", files="a.py")
    await shared.do("lease", files="b.py")
    assert await one.refusal("a.py") == await two.refusal("b.py") == ""
    assert await two.name() in await one.refusal("b.py")

    assert (await one.do("lease", files="c.py", name="Front End")).name == "front-end"
    assert not (await one.do("lease", files="c.py", name="back-end")).ok
    assert await one.refusal("c.py") == ""
    await two.do("signal", text="For the front", to="front-end")
    assert (await one.do("status", name="back-end")).signals == []
    assert "For the front" in await one.run("ls")
    with pytest.raises(Conflict, match="another agent here is named 'front-end'"):
        await two.do("status", name="front-end")
    with pytest.raises(InvalidInput, match="give `name`"):
        await Worker(api, source=Source.AGENT).do("claim")


@pytest.mark.parametrize("tie", ["process", "announcement", "session"])
async def test_two_connections_are_never_one_agent(api, tie):
    tasks = {await Worker(api).add(text) for text in ("Port billing", "Port shipping")}
    pair = [client(api, name, session="one" if tie == "session" else None) for name in "ab"]
    hooks = Worker(api, "one")
    await hooks.start()

    async def each_does(action, **arguments):
        answers = []
        for one in pair:
            if tie == "announcement":
                await hooks.step("before_tool", call={"action": action, **arguments})
            answers.append(await one.do(action, key="the same request id", **arguments))
        return answers

    assert {done.task.id for done in await each_does("claim")} == tasks
    first, second = await each_does("lease", files=["a.py"])
    assert (first.ok, second.ok) == (True, False)
    assert await hooks.refusal("a.py") == ""
    with pytest.raises(Conflict, match="another agent"):
        await Worker(api, source=Source.AGENT).do("lease", files="a.py", name=first.name)


async def test_a_shared_parent_does_not_make_a_session_the_holder_of_anothers_lease(api):
    early = client(api, "early")
    await early.do("lease", files="early.py")
    one, two = Worker(api, "one"), Worker(api, "two")
    assert await one.refusal("early.py")
    await early.do("lease", files="again.py")
    await client(api, "unlike", agent="gemini").do("lease", files="unlike.py")
    await two.start()
    await client(api, "either").do("lease", files="either.py")
    for file in ("again.py", "unlike.py", "either.py"):
        assert await one.refusal(file) and await two.refusal(file), file

    assert await Worker(api).name() == "user"
    await one.step("before_tool", command="./work.sh")
    await two.start()
    assert await Worker(api).name() == await one.name()
