"""One project on one device: writing to it, and holding it against its ledger."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from bench.crashes.device import Device, Line
from bench.crashes.ledger import Ledger, Write, marker_of, refuse
from sidecar.capture.checkout import find_checkout
from sidecar.model.memory import Kind
from sidecar.model.paging import import_of
from sidecar.model.requests import Entry
from sidecar.model.times import utc_now
from sidecar.service.projects import Projects

_SOUGHT = 20
_JUDGED_EVERY = 20


class Project:
    def __init__(self, device: Device, name: str) -> None:
        """Only while the daemon is down. It has no store yet."""
        self.device = device
        self.ledger = Ledger()
        self.ids: dict[str, str] = {}
        """By text, as of the last check."""
        self._folder = device.folder / name
        self._folder.mkdir(exist_ok=True)
        projects = Projects(Path(device.home.path), utc_now)
        project_id = projects.identifier.identify(find_checkout(self._folder), create=True)
        assert project_id is not None
        self.files = projects.registry.folder_of(project_id)

    def call(self, method: str, **arguments: object) -> Any:
        with Line(self.device) as line:
            return line.call(method, {"project": str(self._folder), **arguments})

    def send(self, write: Write, line: Line | None = None) -> None:
        if line is None:
            with Line(self.device) as own:
                self.send(write, own)
            return
        self.ledger.unanswered.append(write)
        line.call(write.method, {"project": str(self._folder), **write.arguments})
        self.ledger.unanswered.remove(write)
        self.ledger.acknowledge(write)

    def editing(self, text: str, new: str) -> Write:
        return Write("update", {"id": self.ids.pop(text), "text": new}, adds=[new], removes=[text])

    def erasing(self, texts: Sequence[str]) -> Write:
        return Write("forget", {"ids": list(map(self.ids.pop, texts)), "erase": True}, removes=texts)

    def check(self, chance: random.Random, arriving: Ledger | None = None) -> None:
        """Then what was left unanswered is sent again, as a real client does, and must double nothing."""
        memories = self._export()
        self.ledger.check([memory["text"] for memory in memories], arriving)
        ids = {memory["text"]: memory["id"] for memory in memories}
        refuse("under a new id", [text for text in ids if self.ids.get(text, ids[text]) != ids[text]])
        self.ids = ids
        self._check_search([memory["text"] for memory in memories if memory["state"] == "active"], chance)
        # A crash is no damage, so no store may be taken for a damaged one.
        refuse("set aside", [path.name for path in Path(self.device.home.path).rglob("set-aside-*")])
        if again := self.ledger.unanswered:
            self.ledger.unanswered = []
            for write in again:
                self.send(write)
            self.check(chance, arriving)

    def _check_search(self, active: Sequence[str], chance: random.Random) -> None:
        for sought in (active[-_SOUGHT:], _some(active, chance)):
            found = self._found(sought)
            # With a model, one word of twenty may not be enough for a hit.
            missed = [text for text in sought if self.ids[text] not in found]
            missed = [text for text in missed if self.ids[text] not in self._found([text])]
            if missed:  # The judge may have superseded one since the export, and recall leaves those out.
                still = {memory["text"] for memory in self._export() if memory["state"] != "superseded"}
                refuse("not found by keyword", [text for text in missed if text in still])
            refuse("found, yet not in the store", found - set(self.ids.values()))
        if not self.device.has_model:  # With one, any query finds something.
            refuse("found by words that are gone", self._found(_some(sorted(self.ledger.gone), chance)))

    def _export(self) -> list[Any]:
        memories, offset = [], 0
        while offset is not None:
            page = self.call("export", offset=offset)
            memories += page["memories"]
            offset = page["next_offset"]
        return memories

    def _found(self, texts: Sequence[str]) -> set[str]:
        query = " ".join(map(marker_of, texts))
        return {hit["id"] for hit in self.call("recall", query=query, limit=100)["hits"]} if texts else set()


def _some(texts: Sequence[str], chance: random.Random) -> list[str]:
    return chance.sample(texts, min(_SOUGHT, len(texts)))


def recording(text: str) -> Write:
    return Write("record", {"text": text, "kind": "fact"}, adds=[text])


def importing(texts: Sequence[str]) -> Write:
    """Most are fixes, which are not judged. Judging them all would take far longer than writing them."""
    entries = {
        line: Entry(text=text, kind=Kind.FIX if line % _JUDGED_EVERY else Kind.NOTE, ref=marker_of(text))
        for line, text in enumerate(texts, start=1)
    }
    return Write("import", {"pages": msgspec.to_builtins(import_of(entries).pages)}, adds=texts)
