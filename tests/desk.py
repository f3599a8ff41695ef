"""An editor that tells the service in this process what it sees."""

from contextlib import asynccontextmanager
from pathlib import Path

from sidecar.model.events import Diagnostic
from sidecar.model.text import diff_in
from sidecar.service.editing.notices import Closed, Diagnosed, Edited, Opened, Saved


class Desk:
    def __init__(self, api, session):
        self.api = api
        self.session = session
        self.root = Path(api.caller.folder)
        self.texts = {}

    async def tell(self, notice):
        self.session.tell(notice)
        await self.session.flush()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        self.texts[name] = text

    async def open(self, name, text=None):
        self.write(name, (self.root / name).read_text() if text is None else text)
        await self.tell(Opened(self.root / name, self.texts[name]))

    async def type(self, name, text):
        self.texts[name] = text
        await self.tell(Edited(self.root / name, text))

    async def reload(self, name):
        await self.type(name, (self.root / name).read_text())

    async def save(self, name, text):
        self.write(name, text)
        await self.tell(Saved(self.root / name, text))

    async def close(self, name):
        await self.tell(Closed(self.root / name))

    async def show(self, name, *errors):
        """Each error is a message, a code, and some text on its line."""
        lines = self.texts[name].split("\n")
        found = [
            Diagnostic(
                message=message,
                source="check",
                code=code,
                line=next(n for n, line in enumerate(lines) if at in line),
            )
            for message, code, at in errors
        ]
        await self.tell(Diagnosed(self.root / name, found))

    async def fix(self, name, before, error, after):
        await self.open(name, before)
        await self.show(name, error)
        await self.save(name, after)
        await self.show(name)

    async def fixes(self):
        return await self.api.memories(kind="fix")


@asynccontextmanager
async def sitting_at(api):
    async with api.service.editors.session(api.caller) as session:
        session.territory.folders = [Path(api.caller.folder)]
        yield Desk(api, session)


def changed_lines(fix):
    return [line[0] + line[1:].strip() for line in diff_in(fix.text) if line[0] in "+-"]
