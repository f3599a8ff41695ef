"""A conversation with an agent, told to the service as its hooks would tell it."""

import time
from pathlib import Path

from sidecar.client.home import Home
from sidecar.client.hooks.delivery import complete
from sidecar.model.requests import Hook
from tests.helpers import PATIENCE_S

TEST_FAILS = """\
 FAIL  src/order.test.ts > totals an empty order
TypeError: Cannot read properties of undefined (reading 'discountRate')
 ❯ total src/order.ts:2:23
 Test Files  1 failed (1)
 ELIFECYCLE  Test failed. See above for more details.
"""
ORDER = "export function total(order) {\n  return order.sum * order.customer.discountRate;\n}\n"
BEFORE, AFTER = "order.customer.discountRate", "(order.customer?.discountRate ?? 1)"


class Talk:
    """Each method returns what the agent is told in reply."""

    def __init__(self, api, session="s1", **fields):
        self.api = api
        self.folder = Path(api.caller.folder)
        self._fields = {"session": session, "agent": "codex", "via": "codex", **fields}

    async def answer(self, type, **fields):
        step = {"type": type, "folder": str(self.folder), **self._fields, **fields}
        complete(Home.from_environment(), step, time.time() + 60)
        answer = await self.api.service.hook(self.api.caller, Hook(step=step))
        # A read waits only a second for this, which a busy machine can outlast.
        await self.api.service._agents.inbox.caught_up(PATIENCE_S)
        return answer

    async def step(self, type, **fields):
        answer = await self.answer(type, **fields)
        assert not answer.problem
        return answer.context

    async def start(self, **fields):
        return await self.step("start", **{"hears": True, **fields})

    async def say(self, text, **fields):
        return await self.step("prompt", text=text, hears=True, **fields)

    async def touch(self, file):
        return await self.step("before_tool", files=[str(self.folder / file)], hears=True)

    async def write(self, file, text):
        (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / file).write_text(text)
        return await self.step("after_tool", files=[str(self.folder / file)], writes=True, hears=True)

    async def edit(self, file, old, new):
        path = self.folder / file
        if path.exists():
            path.write_text(path.read_text().replace(old, new))
        edits = [{"file": str(path), "old": old, "new": new}]
        return await self.step("after_tool", files=[str(path)], writes=True, edits=edits, hears=True)

    async def run(self, command, output="", failed=False):
        return await self.step("after_tool", command=command, output=output, failed=failed, hears=True)

    async def fail(self, command, output=TEST_FAILS):
        return await self.run(command, output, failed=True)

    async def stop(self, text=""):
        return await self.step("stop", text=text)

    async def tell(self, text):
        """A whole conversation of one turn."""
        await self.start()
        await self.say(text)
        await self.stop("Understood.")
        await self.step("end")

    async def mend(self, command="pnpm test"):
        await self.fail(command)
        await self.edit("src/order.ts", BEFORE, AFTER)
        await self.run(command)
