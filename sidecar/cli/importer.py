"""Reading what is to be imported, in this process, and sending it to the daemon."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from sidecar.capture.checkout import Checkout, find_checkout
from sidecar.capture.importers import sources
from sidecar.capture.importers.haul import MAX_FILE_BYTES, Haul, Place
from sidecar.capture.importers.jsonl import read_entries
from sidecar.capture.transcripts import find_transcripts, is_transcript
from sidecar.cli import progress
from sidecar.cli.session import call, read_status
from sidecar.cli.transcripts import import_transcripts
from sidecar.client.reading import read_at_most
from sidecar.client.rpc import RequestFailed
from sidecar.model import requests, results
from sidecar.model.errors import InvalidInput, NoProject
from sidecar.model.memory import Scope
from sidecar.model.paging import import_of
from sidecar.model.results import ModelState
from sidecar.model.text import plural, shorten

_TIMEOUT_S = 1800.0
_STDIN = "standard input"


class Row(Struct, kw_only=True):
    """What came of one source."""

    source: str
    found: int
    counts: results.Imported = results.Imported()
    entries: list[requests.Entry] = []
    """In a dry run."""


class Importer:
    """Reads its sources when they are added, and stores nothing until it is run."""

    def __init__(self, project: str | None, names: Sequence[str] = ()) -> None:
        status = read_status(project)
        self.checkout: Checkout | None = find_checkout(Path(status.project.root)) if status.project else None
        self.notices: list[str] = []
        self.has_failed = False
        self._project = project
        self._names = names
        self._sources: list[tuple[str, dict[int, requests.Entry], Haul | None]] = []
        self._transcripts: list[Path] = []

    @property
    def is_empty(self) -> bool:
        return not self._transcripts and not any(entries for _, entries, _ in self._sources)

    def discover(self) -> None:
        if self.checkout is None:
            raise NoProject("there is no project here to look in; name the files, or give --project")
        for path in sources.discover(self.checkout):
            self._add_noting(path, is_named=False)
        self._transcripts += find_transcripts(self.checkout.root)
        self.has_failed = False
        self.notices += [
            f"{path} does not say which project it is of. If this one: sidecar import {path}"
            for path in sources.of_no_project()
        ]

    def add(self, given: str) -> None:
        """A named file that cannot be read is an error. One in a folder is reported, and the rest go on."""
        path = Path(given).absolute()
        path = path.parent.resolve() / path.name if path.name != ".." else path.resolve()
        if given != "-" and path.is_dir():
            found = sources.within(path)
            # Not every JSON file: a tool's settings may hold keys, and are never opened.
            transcripts = [one for one in sorted(path.glob("*.jsonl")) if is_transcript(one)]
            if not found and not transcripts:
                raise InvalidInput(f"{given} has nothing in a format that sidecar imports")
            self._transcripts += transcripts
            for one in found:
                self._add_noting(one, is_named=True)
        else:
            try:
                if given == "-":
                    self._add_lines(_STDIN, sys.stdin.buffer.read(MAX_FILE_BYTES + 1))
                else:
                    self._add_file(path, is_named=True)
            except InvalidInput as error:
                raise InvalidInput(
                    f"nothing was imported from {_STDIN if given == '-' else given}\n{error}"
                ) from None

    def run(self, *, dry_run: bool) -> list[Row]:
        rows = []
        for name, entries, haul in self._sources:
            if dry_run:
                rows.append(Row(source=name, found=len(entries), entries=list(entries.values())))
            else:
                rows.append(Row(source=name, found=len(entries), counts=self._store(name, entries, haul)))
        if self._transcripts:
            replayed = import_transcripts(self._transcripts, self._project, dry_run=dry_run)
            self.notices += [notice for notice in replayed.notices if notice not in self.notices]
            name = f"{plural(len(self._transcripts), 'transcript')}, {replayed.conversations:,} new"
            counts = results.Imported(imported=replayed.memories, known=replayed.known)
            rows.append(Row(source=name, found=replayed.conversations, counts=counts))
        if not dry_run:
            status = progress.wait_until(progress.is_settled, partial(read_status, self._project))
            self.notices += status.problems
            if status.model.state is not ModelState.READY:
                is_off = status.model.state is ModelState.OFF
                why = (
                    "as the model is off" if is_off else f"until the model can be had: {status.model.problem}"
                )
                self.notices.append(f"Searchable by keyword only, {why}")
        return [row for row in rows if row.found or row.counts != results.Imported()]

    def _add_noting(self, path: Path, *, is_named: bool) -> None:
        try:
            self._add_file(path, is_named=is_named)
        except (InvalidInput, OSError) as error:
            self.notices.append(f"{path}: {error.strerror if isinstance(error, OSError) else error}")
            self.has_failed = True

    def _add_file(self, path: Path, *, is_named: bool) -> None:
        root = self.checkout.root if self.checkout else Path.cwd()
        own = [root.name, self.checkout.clone.name] if self.checkout else []
        names = frozenset(name.lower() for name in self._names or own)
        if path.is_file() and is_transcript(path):
            self._transcripts.append(path)
        elif haul := sources.read(path, Place(root, names, is_named and not self._names)):
            self._sources.append((haul.origin, dict(enumerate(haul.entries, start=1)), haul))
            self.notices += haul.problems
            if haul.elsewhere and (is_named or haul.entries):
                others = shorten(", ".join(sorted(name or "(none)" for name in haul.elsewhere)), 200)
                rows = plural(sum(haul.elsewhere.values()), "row")
                self.notices.append(
                    f"{haul.origin}: {rows} of other projects left out ({others}); see --from-project."
                )
        else:
            self._add_lines(path.name, read_at_most(path, MAX_FILE_BYTES))

    def _add_lines(self, name: str, content: bytes) -> None:
        self._sources.append((name, read_entries(content), None))

    def _store(self, name: str, entries: dict[int, requests.Entry], haul: Haul | None) -> results.Imported:
        request = import_of(entries, self._project)
        if haul:
            # A file that has been emptied still has something to withdraw.
            pages = request.pages or ({Scope.PROJECT: []} if self.checkout else {})
            is_whole = haul.is_document and not haul.problems
            request = requests.Import(pages=pages, project=self._project, key=haul.key, is_whole=is_whole)
        try:
            return call("import", request, results.Imported, timeout_s=_TIMEOUT_S)
        except RequestFailed as error:
            if not str(error).startswith("line "):
                raise
            raise InvalidInput(f"nothing was imported from {name}\n{error}") from None
