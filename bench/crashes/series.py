"""Two homes that share a space, and live through a number of kills."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from bench.crashes.device import PATIENCE_S, Device
from bench.crashes.ledger import MARKER, Fault, Texts, marker_of, refuse
from bench.crashes.project import Project, importing
from sidecar.cli.sandbox import open_sandbox

SPARE_PROJECTS = 3
_LEFT_OVER = ("*.duckdb.draft*", "*.part", "erasing")


@contextmanager
def open_series(chance: random.Random, size: int, *, has_model: bool) -> Iterator["Series"]:
    with open_sandbox() as first, open_sandbox() as second:
        yield Series(Device(first, has_model=has_model), Device(second, has_model=False), chance, size)


class Series:
    def __init__(self, first: Device, second: Device, chance: random.Random, size: int) -> None:
        """`size` is how many memories the project begins with. The phases' work is in proportion."""
        self.chance = chance
        self.size = size
        self.texts = Texts(chance.getrandbits(32))
        self.shop, self.clone = Project(first, "shop"), Project(second, "shop")
        self._others: list[Project] = []
        self._spare: list[Project] = []
        self.start(first)
        self.start(second)
        (space := first.folder / "space").mkdir()
        invite = self.shop.call("sync_init", url=space.as_uri())["invite"]
        self.clone.call("sync_join", invite=invite)
        self.shop.send(importing(self.texts.some(size)))
        self.shop.check(chance)

    def start(self, device: Device) -> None:
        """A daemon reads the list of projects only as it starts."""
        while device is self.shop.device and len(self._spare) < SPARE_PROJECTS:
            self._spare.append(Project(device, f"old{len(self._spare) + len(self._others)}"))
        device.start()

    def new_project(self) -> Project:
        """One that the first daemon knows of, and has never opened."""
        self._others.append(self._spare.pop())
        return self._others[-1]

    def some_of(self, project: Project, count: int) -> list[str]:
        return self.chance.sample(list(project.ids), count)

    def converge(self, first: Project, second: Project) -> None:
        for project in (first, second, first):
            sync(project)
        for project, other in ((first, second), (second, first)):
            project.ledger.take_in(other.ledger)
            project.check(self.chance)

    def conclude(self) -> None:
        """Once all work is done, nothing of it may be left lying about, and nothing of what was erased."""
        self.converge(self.shop, self.clone)
        for project in self._others:
            project.check(self.chance)
        for project in (self.shop, self.clone):
            _settle(project)
            project.device.kill()
            folder = project.device.folder
            refuse("left over", [path.name for name in _LEFT_OVER for path in folder.rglob(name)])
            log = Path(project.device.home.log).read_text("utf-8")
            refuse("errors in the log", [line for line in log.splitlines() if " ERROR " in line])
            erased = set(map(marker_of, project.ledger.erased))
            for path in filter(Path.is_file, folder.rglob("*")):
                refuse(f"erased, yet in {path.name}", erased.intersection(MARKER.findall(_text_of(path))))


def sync(project: Project) -> None:
    [space] = project.call("sync_now")["spaces"]
    refuse("problems in a sync", list(filter(None, [space["error"], *space["problems"]])))


def _settle(project: Project) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while (status := project.call("status"))["pending"] and not status["problems"]:
        if time.monotonic() > deadline:
            raise Fault(f"work is never finished: {status['work']}")
        time.sleep(0.1)
    refuse("problems", status["problems"])


def _text_of(path: Path) -> str:
    """Its bytes and, since DuckDB compresses text, what its tables say."""
    parts = [path.read_bytes().decode("latin-1")]
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as connection:
            columns = "SELECT table_name, column_name FROM duckdb_columns WHERE data_type = 'VARCHAR'"
            for table, column in connection.execute(columns).fetchall():
                parts.append(repr(connection.execute(f'SELECT "{column}" FROM "{table}"').fetchall()))
    return "\n".join(parts)
